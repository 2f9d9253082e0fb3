//! What the programs of a shell under `show-env` have counted, and for how long that is kept.
//!
//! Each step of a CI job is a new shell, which calls `show-env` again. So the counts outlive that
//! call, until they have been reported or the source has changed.

use std::path::PathBuf;

use super::build_scripts;
use crate::build::Instrumented;
use crate::profiles::{CounterSums, DOCTESTS_FOLDER, binaries_below, is_up_to_date};
use crate::system::{Host, IoContext, Result, files, os};
use crate::workspace::Workspace;

/// The profiles in the build folder of `show-env` or `exec`.
pub(super) struct ShellCounts<'a> {
    instrumented: &'a Instrumented,
    /// The folder that the programs write to.
    current: PathBuf,
    /// The profiles that had been reported when `show-env` was last called.
    reported: PathBuf,
    /// This file exists once the current profiles have been reported.
    reported_mark: PathBuf,
}

impl<'a> ShellCounts<'a> {
    pub(super) fn of(instrumented: &'a Instrumented) -> Self {
        let current = instrumented.loose_profiles();
        Self {
            instrumented,
            reported: current.with_file_name("reported"),
            reported_mark: current.with_file_name("was-reported"),
            current,
        }
    }

    /// Starts from nothing.
    pub(super) fn clear(&self) -> Result<()> {
        files::remove(&self.instrumented.folder.join(DOCTESTS_FOLDER))?;
        files::remove(&self.reported)?;
        files::remove(&self.reported_mark)?;
        files::empty_folder(&self.current)
    }

    /// Goes on after an earlier `show-env`, with the counts that are neither reported nor stale.
    pub(super) fn resume(&self, workspace: &Workspace, host: &dyn Host) -> Result<()> {
        if self.reported_mark.exists() {
            files::remove(&self.reported)?;
            os::rename(&self.current, &self.reported).during("move", &self.current)?;
            files::remove(&self.reported_mark)?;
        } else if self.are_stale(workspace)? {
            host.note("the counts so far are dropped, because their source has changed");
            self.clear()?;
        }
        files::create_folder(&self.current)
    }

    fn are_stale(&self, workspace: &Workspace) -> Result<bool> {
        build_scripts::set_apart(self.instrumented)?;
        let mut ran = CounterSums::read(&self.current)?.binaries;
        for binary in binaries_below(&self.instrumented.folder) {
            if let Some(id) = &binary.build_id
                && ran.contains_key(id)
                && is_up_to_date(&binary.path, workspace)
            {
                ran.remove(id);
            }
        }
        Ok(!ran.is_empty())
    }

    /// Readies the profiles for a report. A step that only writes one more format gets those of
    /// the report before it.
    pub(super) fn begin_report(&self, host: &dyn Host) -> Result<()> {
        if files::entries(&self.current).is_empty() && !files::entries(&self.reported).is_empty() {
            host.note("no program has left counts since the last report, so it is made again");
            files::remove(&self.current)?;
            os::rename(&self.reported, &self.current).during("move", &self.reported)?;
        }
        files::write_file(&self.reported_mark, b"")
    }

    /// Removes the counts and the programs, and leaves all that the shell needs to build again.
    pub(super) fn clear_with_programs(&self) -> Result<()> {
        self.clear()?;
        // A search gives only one of the names of each program.
        loop {
            let binaries = binaries_below(&self.instrumented.folder);
            if binaries.is_empty() {
                return Ok(());
            }
            for binary in binaries {
                files::remove(&binary.path)?;
            }
        }
    }
}
