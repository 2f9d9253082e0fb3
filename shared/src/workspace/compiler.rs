//! Cargo's configuration, and the version of the compiler that it names.

use std::error::Error as _;
use std::fmt;
use std::path::Path;
use std::process::Command;

use cargo_config2::Config;

use crate::system::{InputError, Result, process};

/// Cargo's configuration is not valid.
pub(crate) struct UnreadableConfig(pub(crate) cargo_config2::Error);

impl fmt::Display for UnreadableConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(error) = self;
        write!(f, "cannot read cargo's configuration: {error}")?;
        if let Some(cause) = error.source() {
            write!(f, ": {cause}")?;
        }
        Ok(())
    }
}

impl InputError for UnreadableConfig {}

/// Cargo's configuration in the current folder.
pub(crate) fn config() -> Result<Config> {
    Ok(Config::load().map_err(UnreadableConfig)?)
}

/// Everything that `rustc -vV` prints.
pub(crate) fn description() -> Result<String> {
    let config = config()?;
    let rustc = config.build.rustc.as_deref().unwrap_or(Path::new("rustc"));
    let printed = process::output(Command::new(rustc).arg("-vV"))?;
    Ok(String::from_utf8_lossy(&printed).into_owned())
}
