//! How cargo would have started a test binary or rustdoc, passed back to us through a file.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::role::Role;
use crate::system::{Digest, IoContext, Result, files};

const CALLS_FILE: &str = "calls";

/// This file has a digest of each variable that cargo inherits from the user, one on a line.
const INHERITED_FILE: &str = "inherited";

/// This variable is recorded even where it is inherited, since it says whose the call is.
pub(super) const PACKAGE_NAME: &str = "CARGO_PKG_NAME";

/// One call of our stand-in for the runner or for rustdoc.
#[derive(Serialize, Deserialize)]
pub(super) struct RecordedCall {
    pub(super) role: Role,
    pub(super) args: Vec<OsString>,
    /// The working folder.
    pub(super) folder: OsString,
    /// The variables that differ from the user's, which may hold secrets and are not written.
    pub(super) env: Vec<(OsString, OsString)>,
}

impl RecordedCall {
    /// Readies the `tools` folder for the calls of a cargo that this process starts.
    pub(super) fn prepare(tools: &Path) -> Result<()> {
        let digests: Vec<String> = std::env::vars_os()
            .map(|(name, value)| digest_of(&name, &value))
            .collect();
        files::write_file(&tools.join(INHERITED_FILE), digests.join("\n").as_bytes())
    }

    /// Adds the call that started this process to those in the `tools` folder.
    pub(super) fn record(tools: &Path, role: Role, args: Vec<OsString>) -> Result<()> {
        let call = Self {
            role,
            args,
            folder: std::env::current_dir().during("find", ".")?.into(),
            env: changed_variables(tools)?,
        };
        let path = tools.join(CALLS_FILE);
        call.append_to(&path).during("write", &path)
    }

    fn append_to(&self, path: &Path) -> io::Result<()> {
        let bytes = postcard::to_stdvec(self).map_err(io::Error::other)?;
        let mut file = File::options().create(true).append(true).open(path)?;
        file.write_all(&bytes)
    }

    /// Returns the calls in the `tools` folder, in cargo's order, and forgets them.
    pub(super) fn take_all(tools: &Path) -> Result<Vec<Self>> {
        let path = tools.join(CALLS_FILE);
        let bytes = files::read_if_present(&path)?.unwrap_or_default();
        files::remove(&path)?;

        let mut calls = Vec::new();
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            let (call, after) = postcard::take_from_bytes(rest)
                .map_err(io::Error::other)
                .during("read", &path)?;
            calls.push(call);
            rest = after;
        }
        Ok(calls)
    }
}

fn changed_variables(tools: &Path) -> Result<Vec<(OsString, OsString)>> {
    let digests = files::read_source(&tools.join(INHERITED_FILE))?;
    let inherited: HashSet<&str> = digests.lines().collect();
    let mut variables: Vec<_> = std::env::vars_os().collect();
    variables.retain(|(name, value)| {
        name == PACKAGE_NAME || !inherited.contains(digest_of(name, value).as_str())
    });
    Ok(variables)
}

fn digest_of(name: &OsStr, value: &OsStr) -> String {
    let assignment = [name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat();
    Digest::of(&assignment).to_string()
}
