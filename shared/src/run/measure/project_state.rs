//! Takes down everything that the result of a test can depend on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cargo_metadata::PackageId;
use ignore::WalkBuilder;
use rayon::prelude::*;

use super::instrumented_build::{InstrumentedBuild, selected_packages};
use crate::affected::{
    BUILD_SCRIPT_INSTRUCTIONS, DataFile, ENV_MACRO_VARIABLES, Project, Setting, SourceTexts, State,
};
use crate::build::Inputs;
use crate::llvm::Binary;
use crate::profiles::Sources;
use crate::run::session::TestRunner;
use crate::system::files::{self, FileStamp};
use crate::system::{Digest, Result, limits};
use crate::workspace::ProjectFiles;

/// Variables that differ from one prompt, window or CI job to the next, and so are ignored.
#[rustfmt::skip]
const VOLATILE_VARIABLES: [&str; 17] = [
    "_", "OLDPWD", "PWD", "SHLVL", "COLUMNS", "LINES", "WINDOWID", "TMUX", "TMUX_PANE", "STY",
    "GPG_TTY", "SECURITYSESSIONID", "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID",
    "HOSTNAME", "RUST_RECURSION_COUNT",
];

/// The starts of the names of more such variables.
#[rustfmt::skip]
const VOLATILE_PREFIXES: [&str; 19] = [
    "SSH_", "XDG_SESSION_", "TERM_SESSION_", "ITERM_", "KITTY_", "WEZTERM_", "ALACRITTY_",
    "GNOME_TERMINAL_", "KONSOLE_", "VSCODE_", "WT_", "ATUIN_", "STARSHIP_", "DIRENV_", "GITHUB_",
    "RUNNER_", "HYPERFINE_", "=", "ConEmu",
];

/// The longest tick of a file system's clock. Two saves within one tick get the same stamp.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// Reads the project's state after a build.
pub(super) struct ProjectReader<'a> {
    pub(super) built: &'a InstrumentedBuild<'a>,
    pub(super) harness: &'a TestRunner<'a>,
    /// The state in the last index, which saves reading unchanged files again.
    pub(super) earlier: Option<&'a State>,
}

impl ProjectReader<'_> {
    /// Reads the project. `outputs` are the paths that this run's reports go to.
    pub(super) fn read<'s>(
        &self,
        sources: &'s Sources<'_>,
        outputs: &[PathBuf],
    ) -> Result<Project<'s>> {
        let workspace = self.built.session.workspace;
        let artifacts = &self.built.build.artifacts;
        let mut outputs: BTreeSet<PathBuf> = outputs.iter().cloned().collect();
        if let Some(earlier) = self.earlier {
            outputs.extend(earlier.outputs.iter().cloned());
        }
        let taken = SystemTime::now();
        let (inputs, project_files) = rayon::join(
            || Inputs::of(artifacts, &workspace.root),
            || ProjectFiles::find(workspace, &outputs),
        );

        let mut texts = SourceTexts::new();
        let mut other_inputs = self.build_script_files();
        for path in &inputs.files {
            if let Some(text) = sources.text(path)
                && !workspace.is_build_output(path)
            {
                texts.insert(workspace.relative(path), text);
            } else {
                other_inputs.insert(path.clone());
            }
        }
        let mut data_files = self.cargo_files();
        data_files.extend(project_files.files.difference(&inputs.files).cloned());

        let state = State {
            taken,
            settings: self.settings(),
            compiled: self.compiled(other_inputs, &inputs.variables),
            data: self.data(data_files),
            binaries: self.binaries()?,
            outputs,
        };
        Ok(Project { texts, state })
    }

    /// The files that the build scripts of local packages have written.
    fn build_script_files(&self) -> BTreeSet<PathBuf> {
        let mut written = BTreeSet::new();
        for script in &self.built.build.scripts {
            if !is_local(&script.package_id) {
                continue;
            }
            let walk = WalkBuilder::new(&script.out_dir)
                .standard_filters(false)
                .build();
            for entry in walk.flatten() {
                if entry.path().is_file() {
                    written.insert(entry.into_path());
                }
            }
        }
        written
    }

    /// The files that configure cargo. They matter even if git ignores them, or they are outside
    /// the repository.
    fn cargo_files(&self) -> BTreeSet<PathBuf> {
        let current_folder = std::env::current_dir().unwrap_or_default();
        let mut config_folders: Vec<PathBuf> = current_folder
            .ancestors()
            .map(|folder| folder.join(".cargo"))
            .collect();
        if let Some(home) = std::env::var_os("CARGO_HOME") {
            config_folders.push(home.into());
        }

        let mut paths = BTreeSet::new();
        for folder in config_folders {
            paths.insert(folder.join("config.toml"));
            paths.insert(folder.join("config"));
        }
        for artifact in &self.built.build.artifacts {
            if is_local(&artifact.package_id) {
                paths.insert(artifact.manifest_path.clone().into());
            }
        }
        for name in ["Cargo.toml", "Cargo.lock", ".env"] {
            paths.insert(self.built.session.workspace.root.join(name));
        }
        paths
    }

    /// The value of [`State::compiled`], given the files and the variables that the compiler read.
    fn compiled(
        &self,
        paths: BTreeSet<PathBuf>,
        variables: &BTreeSet<String>,
    ) -> BTreeMap<String, Digest> {
        let workspace = self.built.session.workspace;
        let mut compiled: BTreeMap<_, _> = paths
            .into_par_iter()
            .map(|path| (workspace.relative(&path), file_digest(&path)))
            .collect();
        compiled.insert(ENV_MACRO_VARIABLES.to_owned(), debug_digest(variables));
        let scripts = self.built.build.scripts.iter();
        let instructions: BTreeSet<_> = scripts.map(|script| format!("{script:?}")).collect();
        compiled.insert(
            BUILD_SCRIPT_INSTRUCTIONS.to_owned(),
            debug_digest(&instructions),
        );
        compiled
    }

    /// The value of [`State::data`], for those of the paths that exist.
    fn data(&self, paths: BTreeSet<PathBuf>) -> BTreeMap<String, DataFile> {
        let workspace = self.built.session.workspace;
        let earlier = self.earlier;
        let entries = paths.into_par_iter().filter_map(|path| {
            let key = workspace.relative(&path);
            let stamp = FileStamp::of(&path)?;
            let digest = earlier
                .and_then(|state| recorded_digest(state, &key, stamp))
                .unwrap_or_else(|| file_digest(&path));
            Some((key, DataFile { stamp, digest }))
        });
        entries.collect()
    }

    /// The value of [`State::binaries`].
    fn binaries(&self) -> Result<BTreeMap<String, Digest>> {
        let workspace = self.built.session.workspace;
        let mut binaries = BTreeMap::new();
        for path in self.built.binaries() {
            binaries.insert(workspace.relative(&path), binary_identity(&path)?);
        }
        Ok(binaries)
    }

    /// The value of [`State::settings`].
    fn settings(&self) -> BTreeMap<String, Digest> {
        let session = self.built.session;
        let mut settings = BTreeMap::new();
        let mut set = |setting: Setting<'_>, digest: Digest| {
            settings.insert(setting.key(), digest);
        };
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            if !is_volatile(&name) {
                set(
                    Setting::Variable(&name),
                    Digest::of(value.as_encoded_bytes()),
                );
            }
        }
        let flags = (
            &self.harness.settings.rerun,
            self.harness.args.flags(),
            &self.built.instrumented.folder,
            selected_packages(session.workspace),
        );
        let artifacts = self.built.build.artifacts.iter();
        let features: BTreeSet<_> = artifacts
            .map(|artifact| (&artifact.package_id.repr, &artifact.features))
            .collect();
        set(Setting::Flags, debug_digest(&flags));
        set(Setting::Dependencies, debug_digest(&features));
        set(
            Setting::Toolchain,
            Digest::of(&session.toolchain.description),
        );
        set(
            Setting::CovsnapVersion,
            Digest::of(env!("CARGO_PKG_VERSION")),
        );
        settings
    }
}

/// Whether a package is in a folder of the user's, and not from a registry or from git.
fn is_local(package: &PackageId) -> bool {
    package.repr.contains("path+file:")
}

fn is_volatile(variable: &str) -> bool {
    VOLATILE_VARIABLES.contains(&variable)
        || VOLATILE_PREFIXES
            .iter()
            .any(|prefix| variable.starts_with(prefix))
}

/// The digest that an earlier state has for a data file, if its stamp proves it unchanged.
fn recorded_digest(earlier: &State, key: &str, stamp: FileStamp) -> Option<Digest> {
    let recorded = earlier.data.get(key)?;
    let had_settled = stamp.modified + CLOCK_TICK < earlier.taken;
    (had_settled && recorded.stamp == stamp).then_some(recorded.digest)
}

/// The digest of a value's `Debug` form.
fn debug_digest(value: &impl std::fmt::Debug) -> Digest {
    Digest::of(format!("{value:?}"))
}

/// The digest of a file's contents, or of its stamp if it is too large or cannot be read.
fn file_digest(path: &Path) -> Digest {
    let stamp = FileStamp::of(path);
    if stamp.is_some_and(|stamp| stamp.size <= limits::SOURCE_LIMIT)
        && let Ok(bytes) = files::read(path)
    {
        return Digest::of(bytes);
    }
    debug_digest(&stamp)
}

/// The digest of a binary's build id, which a rebuild from the same source leaves as it was.
///
/// A binary without a build id is known by its stamp.
fn binary_identity(path: &Path) -> Result<Digest> {
    let bytes = files::map(path)?;
    let binary = Binary::parse(&bytes).ok();
    Ok(match binary.and_then(|binary| binary.linker_id()) {
        Some(id) => Digest::of(id.to_string()),
        None => debug_digest(&FileStamp::of(path)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn volatile_variables_match_by_whole_name_or_by_prefix() {
        for name in ["_", "PWD", "SSH_AUTH_SOCK", "GITHUB_RUN_ID"] {
            assert!(is_volatile(name), "{name}");
        }
        for name in ["_JAVA_OPTIONS", "PWD_FILE", "SSH", "PATH"] {
            assert!(!is_volatile(name), "{name}");
        }
    }

    #[test]
    fn a_recorded_digest_is_trusted_only_for_a_stamp_that_had_settled() {
        let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        let stamp = |seconds| FileStamp {
            size: 1,
            modified: at(seconds),
        };
        let is_trusted = |recorded: FileStamp, now: FileStamp| {
            let file = DataFile {
                stamp: recorded,
                digest: Digest::of("text"),
            };
            let earlier = State {
                taken: at(100),
                settings: BTreeMap::new(),
                compiled: BTreeMap::new(),
                data: BTreeMap::from([("data.txt".to_owned(), file)]),
                binaries: BTreeMap::new(),
                outputs: BTreeSet::new(),
            };
            recorded_digest(&earlier, "data.txt", now).is_some()
        };
        assert!(is_trusted(stamp(50), stamp(50)));
        assert!(!is_trusted(stamp(50), stamp(60)));
        assert!(!is_trusted(stamp(99), stamp(99)));
    }
}
