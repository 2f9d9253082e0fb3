//! Taking down everything that a test's result can depend on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::{PerTest, Texts};
use crate::affected::{Index, State};
use crate::build::Inputs;
use crate::llvm;
use crate::run::measure::sources::Sources;
use crate::system::files::{self, FileStamp};
use crate::system::{Digest, Result, limits};
use crate::workspace::ProjectFiles;

/// Variables that differ from one prompt, window or CI job to the next.
#[rustfmt::skip]
const PASSING: [&str; 34] = [
    "_", "OLDPWD", "PWD", "SHLVL", "COLUMNS", "LINES", "WINDOWID", "TMUX", "TMUX_PANE", "STY", "GPG_TTY", "SECURITYSESSIONID",
    "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "HOSTNAME", "RUST_RECURSION_COUNT",
    "SSH_", "XDG_SESSION_", "TERM_SESSION_", "ITERM_", "KITTY_", "WEZTERM_", "ALACRITTY_", "GNOME_TERMINAL_", "KONSOLE_",
    "VSCODE_", "WT_", "ATUIN_", "STARSHIP_", "DIRENV_", "GITHUB_", "RUNNER_", "HYPERFINE_",
];

impl PerTest<'_> {
    pub(super) fn state<'s>(
        &self,
        sources: &'s Sources<'_>,
        earlier: Option<&Index>,
    ) -> Result<(State, Texts<'s>)> {
        let (workspace, build) = (self.built.session.workspace, self.built.build);
        let earlier = earlier.map(|index| &index.state);
        let mut outputs: BTreeSet<_> = self.options.outputs.iter().cloned().collect();
        outputs.extend(
            earlier
                .iter()
                .flat_map(|state| state.outputs.iter().cloned()),
        );
        let taken = SystemTime::now();
        let (inputs, project) = rayon::join(
            || Inputs::of(&build.artifacts, &workspace.root),
            || ProjectFiles::find(workspace, &outputs),
        );

        let is_module = |path: &&PathBuf| {
            sources.modules.contains_key(*path) && !workspace.is_build_output(path)
        };
        let (modules, mut others): (BTreeSet<_>, BTreeSet<_>) =
            inputs.files.iter().partition(is_module);
        let texts = modules
            .into_iter()
            .map(|path| {
                (
                    workspace.relative(path),
                    sources.modules[path].text.as_str(),
                )
            })
            .collect();
        let scripts = || {
            build
                .scripts
                .iter()
                .filter(|script| script.package_id.repr.contains("path+file:"))
        };
        let made: Vec<_> = scripts()
            .flat_map(|script| {
                ignore::WalkBuilder::new(&script.out_dir)
                    .standard_filters(false)
                    .build()
            })
            .flatten()
            .map(ignore::DirEntry::into_path)
            .collect();
        others.extend(made.iter().filter(|path| path.is_file()));
        let mut compiled: BTreeMap<_, _> = others
            .into_par_iter()
            .map(|path| (workspace.relative(path), digest_of(path)))
            .collect();
        compiled.insert(
            "a variable that `env!` reads".to_owned(),
            Digest::of(format!("{:?}", inputs.variables)),
        );
        let told: BTreeSet<_> = build
            .scripts
            .iter()
            .map(|script| format!("{script:?}"))
            .collect();
        compiled.insert(
            "what a build script tells cargo".to_owned(),
            Digest::of(format!("{told:?}")),
        );

        let mut paths: BTreeSet<_> = project.files.difference(&inputs.files).cloned().collect();
        paths.extend(self.cargo_files());
        let data = paths.into_par_iter().filter_map(|path| {
            let (key, stamp) = (workspace.relative(&path), FileStamp::of(&path)?);
            // A file that was saved twice within a tick of the clock has one stamp for two contents.
            let settled =
                earlier.filter(|state| stamp.modified + Duration::from_secs(2) < state.taken);
            let known = settled
                .and_then(|state| state.data.get(&key))
                .filter(|(then, _)| *then == stamp);
            Some((
                key,
                known.copied().unwrap_or_else(|| (stamp, digest_of(&path))),
            ))
        });
        let binaries = self
            .built
            .binaries()
            .into_iter()
            .map(|path| Ok((workspace.relative(&path), identity(&path)?)))
            .collect::<Result<_>>()?;
        Ok((
            State {
                taken,
                settings: self.settings(),
                compiled,
                data: data.collect(),
                binaries,
                outputs,
            },
            texts,
        ))
    }

    /// These matter even where git ignores them, or they are outside the repository.
    fn cargo_files(&self) -> Vec<PathBuf> {
        let workspace = self.built.session.workspace;
        let here = std::env::current_dir().unwrap_or_default();
        let homes = here
            .ancestors()
            .map(|folder| folder.join(".cargo"))
            .chain(std::env::var_os("CARGO_HOME").map(PathBuf::from));
        let configs = homes.flat_map(|home| [home.join("config.toml"), home.join("config")]);
        let manifests = self
            .built
            .build
            .artifacts
            .iter()
            .filter(|artifact| artifact.package_id.repr.contains("path+file:"));
        let own = ["Cargo.toml", "Cargo.lock", ".env"].map(|name| workspace.root.join(name));
        configs
            .chain(manifests.map(|artifact| artifact.manifest_path.clone().into()))
            .chain(own)
            .collect()
    }

    fn settings(&self) -> BTreeMap<String, Digest> {
        let is_passing = |name: &str| {
            PASSING.iter().any(|&passing| {
                name == passing
                    || passing.len() > 1 && passing.ends_with('_') && name.starts_with(passing)
            })
        };
        let variables = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value))
            .filter(|(name, _)| !is_passing(name));
        let mut settings: BTreeMap<_, _> = variables
            .map(|(name, value)| {
                (
                    format!("the variable {name}"),
                    Digest::of(value.as_encoded_bytes()),
                )
            })
            .collect();
        let features: BTreeSet<_> = self
            .built
            .build
            .artifacts
            .iter()
            .map(|artifact| (&artifact.package_id.repr, &artifact.features))
            .collect();
        let flags = (
            &self.harness.settings.rerun,
            self.harness.args.flags(),
            &self.built.instrumented.folder,
            super::super::counting::selected(self.built.session.workspace),
        );
        settings.insert("the flags".to_owned(), Digest::of(format!("{flags:?}")));
        settings.insert(
            "the dependencies or their features".to_owned(),
            Digest::of(format!("{features:?}")),
        );
        settings.insert(
            "the toolchain".to_owned(),
            Digest::of(&self.built.session.toolchain.description),
        );
        settings.insert(
            "the version of covsnap".to_owned(),
            Digest::of(env!("CARGO_PKG_VERSION")),
        );
        settings
    }
}

/// A file that is too large to read, or cannot be, is known by its stamp.
fn digest_of(path: &Path) -> Digest {
    let stamp = FileStamp::of(path);
    let bytes = stamp
        .filter(|stamp| stamp.size <= limits::SOURCE_LIMIT)
        .and_then(|_| files::read(path).ok());
    bytes.map_or_else(|| Digest::of(format!("{stamp:?}")), Digest::of)
}

/// Its build id, which a rebuild from the same source leaves as it was.
fn identity(binary: &Path) -> Result<Digest> {
    let bytes = files::map(binary)?;
    let id = llvm::Binary::parse(&bytes)
        .ok()
        .and_then(|binary| binary.build_id());
    Ok(Digest::of(id.map_or_else(
        || format!("{:?}", FileStamp::of(binary)),
        |id| id.to_string(),
    )))
}
