//! The environment variables of expect-test, snapbox and trycmd.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use super::context::RunContext;

/// While this is set, expect-test overwrites what does not match.
pub(super) const UPDATE_EXPECT: &str = "UPDATE_EXPECT";

/// expect-test finds its files from the folder that this names.
pub(super) const WORKSPACE_DIR: &str = "CARGO_WORKSPACE_DIR";

/// While these are [`OVERWRITE`], snapbox and trycmd overwrite what does not match.
pub(super) const ACTION_VARIABLES: [&str; 2] = ["SNAPSHOTS", "TRYCMD"];
pub(super) const OVERWRITE: &str = "overwrite";

/// Keeps the libraries from writing the user's files past the journal, and helps them find those.
pub(super) fn set_other_libraries_up(context: &RunContext<'_>, command: &mut Command) {
    command.env_remove(UPDATE_EXPECT);
    for variable in ACTION_VARIABLES {
        if value_for(command, variable).is_some_and(|it| it == OVERWRITE)
            && context.builds("snapbox")
        {
            command.env_remove(variable);
        }
    }

    // Left to itself, expect-test takes the outermost folder with a manifest for the root.
    let root = &context.session.workspace.root;
    let is_nested = || {
        root.ancestors()
            .skip(1)
            .any(|it| it.join("Cargo.toml").exists())
    };
    if context.builds("expect_test") && value_for(command, WORKSPACE_DIR).is_none() && is_nested() {
        command.env(WORKSPACE_DIR, root);
    }
}

/// The value that a variable would have in the process of a command.
fn value_for(command: &Command, variable: &str) -> Option<OsString> {
    match command.get_envs().find(|(name, _)| *name == variable) {
        Some((_, value)) => value.map(OsString::from),
        None => env::var_os(variable),
    }
}
