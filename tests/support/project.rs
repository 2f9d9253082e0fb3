use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::{Ran, fixture};

/// A git repository, which stays behind if its test fails.
pub(crate) struct Project {
    pub(crate) root: PathBuf,
    tmpdir: tempfile::TempDir,
    env: Vec<(&'static str, String)>,
}

impl Project {
    fn empty(suffix: &str) -> Self {
        // Every test shows that a space and another script in the path do no harm.
        let name = std::thread::current().name().unwrap().replace("::", "-") + suffix;
        let root = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("проекты 1")
            .join(name);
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

    /// The package `demo`, with this library.
    pub(crate) fn new(library: &str) -> Self {
        Self::beside("", library)
    }

    /// For a test with several projects, or that needs something in the path.
    pub(crate) fn beside(suffix: &str, library: &str) -> Self {
        let project = Self::empty(suffix);
        project.write(
            "Cargo.toml",
            "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n",
        );
        project.write("src/lib.rs", library);
        project
    }

    pub(crate) fn with_insta(library: &str) -> Self {
        let project = Self::new(library).sharing_dependencies();
        project.append("Cargo.toml", "[dev-dependencies]\ninsta = \"1\"\n");
        project.write(
            "Cargo.lock",
            fs::read_to_string(fixture("receipts/Cargo.lock"))
                .unwrap()
                .replace("receipts", "demo"),
        );
        project
    }

    pub(crate) fn fixture(name: &str) -> Self {
        let (project, top) = (Self::empty(""), fixture(name));
        for (path, bytes) in files_below(&top) {
            project.write(&path, bytes);
        }
        project
    }

    /// So that they are compiled once for all the tests.
    pub(crate) fn sharing_dependencies(self) -> Self {
        // Cargo would take two packages of one name and version for the same.
        let unique = BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.root) as u32;
        self.edit("Cargo.toml", "0.1.0", &format!("0.1.{unique}"));
        self.env(
            "CARGO_BUILD_BUILD_DIR",
            concat!(env!("CARGO_TARGET_TMPDIR"), "/dependencies"),
        )
    }

    pub(crate) fn env(mut self, name: &'static str, value: &str) -> Self {
        self.env.push((name, value.to_owned()));
        self
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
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

    #[track_caller]
    pub(crate) fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// All that a user would miss.
    pub(crate) fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = files_below(&self.root);
        files.remove("Cargo.lock");
        files
    }

    pub(crate) fn commit(&self) {
        self.run("git add -A").exits(0);
        self.run("git -c user.name=test -c user.email=test@example.com commit -qm change")
            .exits(0);
    }

    /// `line` is split as a shell would, and finds our two programs first.
    pub(crate) fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let programs = std::env::current_exe()
            .unwrap()
            .ancestors()
            .nth(2)
            .unwrap()
            .to_owned();
        assert!(
            programs.join("cargo-cov").exists(),
            "run `cargo test --workspace`, which builds the programs"
        );
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .current_dir(&self.root)
            .stdin(Stdio::null());
        const NOT_INHERITED: [&str; 9] = [
            "CARGO_BUILD_",
            "CARGO_TARGET_",
            "CARGO_TERM_",
            "GIT",
            "INSTA_",
            "NEXTEST",
            "RUST_",
            "RUSTC_BOOTSTRAP",
            "RUSTFLAGS",
        ];
        for (name, _) in std::env::vars_os() {
            if name == "CI"
                || NOT_INHERITED
                    .iter()
                    .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
            {
                command.env_remove(name);
            }
        }
        command.env(
            "PATH",
            format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()),
        );
        command
            .env("TMPDIR", self.tmpdir.path())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .envs(self.env.clone());
        command
    }

    pub(crate) fn start(&self, line: &str) -> Child {
        self.command(line)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        Ran::wait(self.start(line))
    }

    pub(crate) fn cov(&self, args: &str) -> Ran {
        self.run(&format!("cargo-cov cov {args}"))
    }

    pub(crate) fn snap(&self, args: &str) -> Ran {
        self.run(&format!("cargo-snap snap {args}"))
    }

    /// Checks a report against every `// runs N` and `// not counted` in the sources.
    #[track_caller]
    pub(crate) fn assert_stated_counts(&self, lcov: &Ran) {
        let (counts, mut checked) = (lcov.counts(), 0);
        for (path, bytes) in self
            .files()
            .into_iter()
            .filter(|(path, _)| path.ends_with(".rs"))
        {
            for (line, text) in (1..).zip(String::from_utf8(bytes).unwrap().lines()) {
                let stated = text
                    .split_once("// runs ")
                    .map(|(_, count)| count.parse().unwrap());
                if stated.is_some() || text.ends_with("// not counted") {
                    assert_eq!(
                        counts.get(&(path.clone(), line)).copied(),
                        stated,
                        "{path}:{line}: {text}\n{}",
                        lcov.stderr
                    );
                    checked += 1;
                }
            }
        }
        assert!(checked > 0, "no line states its count");
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            _ = fs::remove_dir_all(&self.root);
        }
    }
}

fn files_below(top: &Path) -> BTreeMap<String, Vec<u8>> {
    let walk = walkdir::WalkDir::new(top)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target" && entry.file_name() != ".git");
    let files = walk
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (
                file.path()
                    .strip_prefix(top)
                    .unwrap()
                    .to_str()
                    .unwrap()
                    .to_owned(),
                fs::read(file.path()).unwrap(),
            )
        })
        .collect()
}
