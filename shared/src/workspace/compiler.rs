//! What cargo's configuration names as the compiler, and what that says of itself.

use std::path::Path;
use std::process::Command;

use cargo_config2::Config;

use crate::system::{Error, Result, process};

pub(crate) fn config() -> Result<Config> {
    Config::load().map_err(unreadable)
}

/// All that `rustc -vV` says.
pub(crate) fn description() -> Result<String> {
    let config = config()?;
    let rustc = config.build.rustc.as_deref().unwrap_or(Path::new("rustc"));
    Ok(String::from_utf8_lossy(&process::output(Command::new(rustc).arg("-vV"))?).into_owned())
}

pub(crate) fn unreadable(error: cargo_config2::Error) -> Error {
    let cause = std::error::Error::source(&error)
        .map(|cause| format!(": {cause}"))
        .unwrap_or_default();
    Error::input(format!("cannot read cargo's configuration: {error}{cause}"))
}
