//! How cargo would have started a test binary or rustdoc, passed back to us through a file.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::role::Role;
use crate::system::{IoContext, Result, files};

const CALLS_FILE: &str = "calls";

/// One call of our stand-in for the runner or for rustdoc.
#[derive(Serialize, Deserialize)]
pub(super) struct RecordedCall {
    pub(super) role: Role,
    pub(super) args: Vec<OsString>,
    /// The working folder.
    pub(super) folder: OsString,
    pub(super) env: Vec<(OsString, OsString)>,
}

impl RecordedCall {
    /// Adds the call that started this process to those in the `tools` folder.
    pub(super) fn record(tools: &Path, role: Role, args: Vec<OsString>) -> Result<()> {
        let call = Self {
            role,
            args,
            folder: std::env::current_dir().during("find", ".")?.into(),
            env: std::env::vars_os().collect(),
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
