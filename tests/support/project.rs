//! A crate on disk, in which a test edits files and runs commands.

use std::cell::Cell;
use std::ffi::OsStr;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use tempfile::TempDir;

use super::files::{Files, files_below, fixture};
use super::ran::Ran;

/// The folder of all projects. Its name makes every test show that a space and Cyrillic in the path do no harm.
const PROJECTS: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/проекты 1");

/// The build folder of the projects that share their dependencies.
const SHARED_BUILD: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/dependencies");

const MANIFEST: &str =
    "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n";

/// Commands do not inherit the variables whose names start with one of these.
const HIDDEN_PREFIXES: [&str; 10] = [
    "CARGO_BUILD_",
    "CARGO_PROFILE_",
    "CARGO_TARGET_",
    "CARGO_TERM_",
    "GIT",
    "INSTA_",
    "NEXTEST",
    "RUST_",
    "RUSTC_BOOTSTRAP",
    "RUSTFLAGS",
];

/// A git repository that is named after its test, and stays behind if that test fails.
pub(crate) struct Project {
    /// The folder of the repository.
    pub(crate) root: PathBuf,
    tmpdir: TempDir,
    env: Vec<(&'static str, String)>,
}

impl Project {
    /// Creates the package `demo` with this text in `src/lib.rs`.
    pub(crate) fn new(library: &str) -> Self {
        Self::with_folder_suffix("", library)
    }

    /// Creates the package `demo` in a folder whose name ends with `suffix`.
    pub(crate) fn with_folder_suffix(suffix: &str, library: &str) -> Self {
        let project = Self::empty(suffix);
        project.write("Cargo.toml", MANIFEST);
        project.write("src/lib.rs", library);
        project
    }

    /// Creates the package `demo` with the version of insta that the `receipts` fixture locks.
    pub(crate) fn with_insta(library: &str) -> Self {
        let project = Self::new(library).sharing_dependencies();
        project.append("Cargo.toml", "[dev-dependencies]\ninsta = \"1\"\n");
        let lock = fs::read_to_string(fixture("receipts/Cargo.lock")).unwrap();
        project.write("Cargo.lock", lock.replace("receipts", "demo"));
        project
    }

    /// Copies a folder of `fixtures/`.
    pub(crate) fn fixture(name: &str) -> Self {
        let project = Self::empty("");
        for (path, bytes) in files_below(&fixture(name)) {
            project.write(&path, bytes);
        }
        project
    }

    fn empty(suffix: &str) -> Self {
        let root = Path::new(PROJECTS).join(next_folder_name() + suffix);
        // An earlier run may have left the folder behind.
        _ = fs::remove_dir_all(&root);
        let project = Self {
            root,
            tmpdir: tempfile::tempdir().unwrap(),
            env: Vec::new(),
        };
        project.write(".gitignore", "target\nout\nCargo.lock\n");
        project.run("git init -q -b main").exits(0);
        project
    }

    /// Builds in a folder that other projects use too, so that dependencies are compiled once for all tests.
    pub(crate) fn sharing_dependencies(self) -> Self {
        // Cargo would take two packages of one name and version for the same.
        let unique = BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.root) as u32;
        self.edit("Cargo.toml", "0.1.0", &format!("0.1.{unique}"));
        self.env("CARGO_BUILD_BUILD_DIR", SHARED_BUILD)
    }

    /// Prepares the project to live in a `static`. That is never dropped, so it must own nothing outside `target`.
    pub(crate) fn shared_between_tests(mut self) -> Self {
        self.tmpdir = tempfile::tempdir_in(self.root.join(".git")).unwrap();
        self
    }

    /// Sets an environment variable for every later command.
    pub(crate) fn env(mut self, name: &'static str, value: &str) -> Self {
        self.env.push((name, value.to_owned()));
        self
    }

    /// Writes a file, and creates its folder if need be.
    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Removes a file.
    #[track_caller]
    pub(crate) fn remove(&self, path: &str) {
        fs::remove_file(self.root.join(path)).unwrap();
    }

    /// Writes a shell script. Where `write_wrapper` is enough, the test can run on Windows too.
    #[cfg(unix)]
    pub(crate) fn write_script(&self, path: &str, text: &str) {
        // A child process makes the copy that runs. If this process had it open for writing, the child of another
        // test could inherit it, and Linux would refuse to run it as "text file busy".
        self.write(&format!("{path}.txt"), text);
        self.run(&format!("install {path}.txt {path}")).exits(0);
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    pub(crate) fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    /// Replaces the first `old` in a file, which must have one.
    #[track_caller]
    pub(crate) fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Reads every file that a user would miss, which leaves out `target`, `.git` and `Cargo.lock`.
    pub(crate) fn files(&self) -> Files {
        let mut files = files_below(&self.root);
        files.remove("Cargo.lock");
        files
    }

    /// Commits every file.
    pub(crate) fn commit(&self) {
        self.run("git add -A").exits(0);
        self.run("git -c user.name=test -c user.email=test@example.com commit -qm change")
            .exits(0);
    }

    /// Prepares a command, which is split into words as a shell would, and may start with `NAME=VALUE`s.
    ///
    /// Our two programs come first on its `PATH`.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut words = shlex::split(line).unwrap();
        let program = words.iter().position(|word| !word.contains('=')).unwrap();
        let variables: Vec<String> = words.drain(..program).collect();
        let mut command = Command::new(&words[0]);
        for (name, _) in env::vars_os() {
            if is_hidden(&name) {
                command.env_remove(name);
            }
        }
        let mut path = vec![programs_folder()];
        path.extend(env::split_paths(&env::var_os("PATH").unwrap()));
        command
            .args(&words[1..])
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("PATH", env::join_paths(path).unwrap())
            .env(
                if cfg!(windows) { "TMP" } else { "TMPDIR" },
                self.tmpdir.path(),
            )
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .envs(self.env.clone())
            .envs(variables.iter().filter_map(|word| word.split_once('=')));
        command
    }

    /// Starts a command with its output piped.
    pub(crate) fn start(&self, line: &str) -> Child {
        self.command(line)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Runs a command to its end.
    pub(crate) fn run(&self, line: &str) -> Ran {
        Ran::wait(self.start(line))
    }

    /// Runs `cargo cov` with these arguments.
    pub(crate) fn cov(&self, args: &str) -> Ran {
        self.run(&format!("cargo-cov cov {args}"))
    }

    /// Runs `cargo snap` with these arguments.
    pub(crate) fn snap(&self, args: &str) -> Ran {
        self.run(&format!("cargo-snap snap {args}"))
    }

    /// Checks the lcov report on a command's stdout against every `// runs N` and `// not counted` in the sources.
    #[track_caller]
    pub(crate) fn assert_stated_counts(&self, lcov: &Ran) {
        let mut checked = 0;
        for (path, bytes) in self.files() {
            if ![".rs", ".c", ".cc"].iter().any(|end| path.ends_with(end)) {
                continue;
            }
            let source = String::from_utf8(bytes).unwrap();
            for (line, text) in (1..).zip(source.lines()) {
                let stated = match text.split_once("// runs ") {
                    Some((_, count)) => Some(count.parse().unwrap()),
                    None if text.ends_with("// not counted") => None,
                    None => continue,
                };
                let counted = lcov.count(&path, line);
                assert_eq!(counted, stated, "{path}:{line}: {text}\n{}", lcov.stderr);
                checked += 1;
            }
        }
        assert!(checked > 0, "no line states its count");
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if !thread::panicking() {
            _ = fs::remove_dir_all(&self.root);
        }
    }
}

/// Returns the name of the current test, with a number that tells its projects apart.
fn next_folder_name() -> String {
    thread_local! {
        static PROJECTS_SO_FAR: Cell<u32> = const { Cell::new(0) };
    }
    let number = PROJECTS_SO_FAR.get() + 1;
    PROJECTS_SO_FAR.set(number);
    let test = thread::current().name().unwrap().replace("::", "-");
    if cfg!(windows) {
        // The linker takes no path of more than 260 characters.
        let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(&test) as u32;
        return format!("{test:.16}-{digest:x}-{number}");
    }
    format!("{test}-{number}")
}

/// Tells whether a variable of this process is kept from commands, because it would change what they do.
fn is_hidden(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name == "CI" || HIDDEN_PREFIXES.iter().any(|start| name.starts_with(start))
}

/// Returns the folder of `cargo-cov` and `cargo-snap`, which is the parent of this executable's `deps` folder.
fn programs_folder() -> PathBuf {
    let executable = env::current_exe().unwrap();
    let folder = executable.parent().unwrap().parent().unwrap();
    assert!(
        folder
            .join("cargo-cov")
            .with_extension(env::consts::EXE_EXTENSION)
            .exists(),
        "run `cargo test --workspace`, which builds the programs"
    );
    folder.to_owned()
}
