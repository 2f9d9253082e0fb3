//! Takes down what every test depends on, other than files.
//!
//! Paths are made relative, so that a checkout in another folder has the same settings.

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::{Artifact, BuildScript};

use super::instrumented_build::{InstrumentedBuild, selected_packages};
use crate::affected::{Setting, SourceTexts};
use crate::run::session::TestRunner;
use crate::system::{Digest, os, paths};

/// Variables that differ from one prompt, window or CI job to the next, and so are ignored.
#[rustfmt::skip]
const VOLATILE_VARIABLES: [&str; 17] = [
    "_", "OLDPWD", "PWD", "SHLVL", "COLUMNS", "LINES", "WINDOWID", "TMUX", "TMUX_PANE", "STY",
    "GPG_TTY", "SECURITYSESSIONID", "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID",
    "HOSTNAME", "RUST_RECURSION_COUNT",
];

/// The starts of the names of more such variables.
#[rustfmt::skip]
const VOLATILE_PREFIXES: [&str; 22] = [
    "SSH_", "XDG_SESSION_", "TERM_SESSION_", "ITERM_", "KITTY_", "WEZTERM_", "ALACRITTY_",
    "GNOME_TERMINAL_", "KONSOLE_", "VSCODE_", "WT_", "ATUIN_", "STARSHIP_", "DIRENV_", "GITHUB_",
    "RUNNER_", "HYPERFINE_", "=", "ConEmu", "ACTIONS_", "CI_", "GITLAB_",
];

/// Reads the settings after a build.
pub(super) struct SettingsReader<'a> {
    pub(super) built: &'a InstrumentedBuild<'a>,
    pub(super) harness: &'a TestRunner<'a>,
    pub(super) texts: &'a SourceTexts,
    /// Each `NAME=VALUE` that `env!` looked at.
    pub(super) compiled_variables: &'a BTreeSet<String>,
}

impl SettingsReader<'_> {
    /// The digest of each setting, by its key. `more_flags` are those that the harness lacks.
    pub(super) fn read(&self, more_flags: &str) -> BTreeMap<String, Digest> {
        let session = self.built.session;
        let build = self.built.build;
        let mut settings = BTreeMap::new();
        let mut set = |setting: Setting<'_>, value: &str| {
            settings.insert(setting.key(), Digest::of(value));
        };
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            if !is_volatile(&name) {
                set(Setting::Variable(&name), &self.portable(&value));
            }
        }
        let flags = (
            &self.harness.settings.rerun,
            self.harness.args.flags(),
            paths::file_name(&self.built.instrumented.folder),
            selected_packages(session.workspace),
            more_flags,
        );
        let units: BTreeSet<_> = build.artifacts.iter().map(|it| self.unit(it)).collect();
        let scripts: BTreeSet<_> = build.scripts.iter().map(|it| self.script(it)).collect();
        set(Setting::Flags, &self.portable(&flags));
        set(Setting::Dependencies, &format!("{units:?}"));
        set(Setting::BuildScripts, &format!("{scripts:?}"));
        set(Setting::Toolchain, &session.toolchain.description);
        set(Setting::CovsnapVersion, env!("CARGO_PKG_VERSION"));
        settings
    }

    /// A value's `Debug` form, with a word in place of the path of the build or the repository.
    fn portable(&self, value: &impl std::fmt::Debug) -> String {
        let mut text = format!("{value:?}");
        for (path, word) in [
            (&self.built.instrumented.folder, "<build>"),
            (&self.built.session.workspace.repository, "<repository>"),
        ] {
            text = text.replace(format!("{path:?}").trim_matches('"'), word);
        }
        text
    }

    /// A package and how it was built. The id of a local one has its path, and so is not used.
    fn unit(&self, artifact: &Artifact) -> String {
        let id = artifact.package_id.repr.as_str();
        let is_local = id.contains("path+file:");
        let package = if is_local {
            artifact.manifest_path.as_str()
        } else {
            id
        };
        // A test has a profile of its own, and the first of a package must not rerun the others.
        let profile = (!is_local).then_some(&artifact.profile);
        self.portable(&(package, &artifact.features, profile))
    }

    /// What a build script printed, less the variables whose effect is all in the programs.
    fn script(&self, script: &BuildScript) -> String {
        let mut variables = script.env.clone();
        variables.retain(|(name, value)| {
            let is_compiled = self.compiled_variables.contains(&format!("{name}={value}"));
            !is_compiled || self.texts.values().any(|text| may_look_up(text, name))
        });
        let links = (&script.linked_libs, &script.linked_paths);
        self.portable(&(&script.out_dir, links, &script.cfgs, variables))
    }
}

/// Whether source text names a variable other than in `env!`, and so may read it as it runs.
fn may_look_up(text: &str, variable: &str) -> bool {
    let quoted = format!("\"{variable}\"");
    let mut places = text.match_indices(&quoted);
    places.any(|(at, _)| !text[..at].trim_end().ends_with("env!("))
}

fn is_volatile(variable: &str) -> bool {
    // Each test gets a temporary folder of its own.
    os::TEMPORARY_VARIABLES.contains(&variable)
        || VOLATILE_VARIABLES.contains(&variable)
        || VOLATILE_PREFIXES
            .iter()
            .any(|prefix| variable.starts_with(prefix))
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
    fn only_a_name_outside_the_env_macros_may_be_looked_up() {
        assert!(may_look_up(r#"env!("HASH"); var("HASH")"#, "HASH"));
        assert!(!may_look_up(
            r#"env!("HASH"); option_env!( "HASH")"#,
            "HASH"
        ));
        assert!(!may_look_up(
            r#"println!("cargo:rustc-env=HASH=1")"#,
            "HASH"
        ));
    }
}
