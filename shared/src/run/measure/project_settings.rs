//! Takes down what tests depend on, other than files and code.
//!
//! Paths are made relative, so that a checkout in another folder has the same settings.

use std::collections::{BTreeMap, BTreeSet};

use super::instrumented_build::{InstrumentedBuild, selected_packages};
use crate::affected::{Setting, SourceTexts};
use crate::run::session::TestRunner;
use crate::system::{Digest, os, paths};
use crate::workspace::{LockFile, Tool};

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

/// Cargo sets this to the name of any README that it finds, though the manifest names none.
const README_VARIABLE: &str = "CARGO_PKG_README";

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
        let workspace = session.workspace;
        let mut settings = BTreeMap::new();
        let mut set = |setting: Setting<'_>, value: &str| {
            settings.insert(setting.key(), Digest::of(value));
        };
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            if !is_volatile(&name) {
                set(Setting::Variable(&name), &self.built.portable(&value));
            }
        }
        let flags = (
            &self.harness.settings.rerun,
            self.harness.args.flags(),
            paths::file_name(&self.built.instrumented.folder),
            selected_packages(workspace),
            more_flags,
        );
        let tables = [Tool::Cov, Tool::Snap].map(|tool| workspace.tables(tool.name()));
        let lock_file = LockFile::read(&workspace.root);
        let git_sources = lock_file.as_ref().map(LockFile::git_sources);
        set(Setting::Flags, &self.built.portable(&flags));
        set(Setting::Configuration, &format!("{tables:?}"));
        set(Setting::GitDependencies, &format!("{git_sources:?}"));
        set(Setting::Toolchain, &session.toolchain.description);
        set(Setting::CovsnapVersion, env!("CARGO_PKG_VERSION"));
        settings
    }

    /// The digest of each variable that cargo sets, for each suite.
    pub(super) fn suite_variables(&self) -> BTreeMap<String, BTreeMap<String, Digest>> {
        let only_compiled = self.only_compiled_variables();
        let mut suites = BTreeMap::new();
        for suite in &self.built.build.suites {
            let mut variables = BTreeMap::new();
            for (name, value) in &suite.env {
                let name = name.to_string_lossy();
                if !is_volatile(&name) && !only_compiled.contains(&*name) {
                    variables.insert(name.into_owned(), Digest::of(self.built.portable(value)));
                }
            }
            suites.insert(suite.id.clone(), variables);
        }
        suites
    }

    /// The variables whose effect is all in the programs, such as a commit's id from a build script.
    fn only_compiled_variables(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::from([README_VARIABLE]);
        for (name, value) in self.built.build.scripts.iter().flat_map(|it| &it.env) {
            if self.compiled_variables.contains(&format!("{name}={value}")) {
                names.insert(name.as_str());
            }
        }
        names.retain(|name| !self.texts.values().any(|text| may_look_up(text, name)));
        names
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
