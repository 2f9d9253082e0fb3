//! The public entry to snapshots. It takes the lock, and leaves the work to others.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::audit::{self, Audited};
use super::building::with_built_tests;
use super::config::{Config, Update};
use super::dry_run::tests_to_run;
use super::options::RunOptions;
use super::resolve::{suggest_after_failure, suggest_resolving, unresolved};
use super::test_run::{self, Collected};
use crate::affected::AffectedTest;
use crate::harness::{Reporter, Silent};
use crate::run::options::TestOptions;
use crate::run::session::{self, Verdict};
use crate::snapshot::{
    Decided, Decision, EntryId, Finder, Imported, Journal, Pending, PendingFolder, Snapshot,
    Undone, changed_since, decide, fold_conflicts, import, prune, read_pending, still_changed,
};
use crate::system::Lock;
use crate::system::{Error, Host, Result, paths};
use crate::workspace::{Tool, Workspace};

/// The snapshots of a workspace.
pub struct Snapshots<'a> {
    workspace: &'a Workspace,
    host: &'a dyn Host,
    pending_folder: PendingFolder,
    /// The settings from `insta.yaml` and the environment. A change applies to every later call.
    pub config: Config,
}

impl<'a> Snapshots<'a> {
    /// Reads the workspace's configuration. No snapshot is read yet.
    pub fn open(workspace: &'a Workspace, host: &'a dyn Host) -> Result<Self> {
        Ok(Self {
            workspace,
            host,
            pending_folder: PendingFolder::from_environment(workspace),
            config: Config::load(&workspace.root)?,
        })
    }

    /// Builds and runs the tests, and collects every mismatch.
    pub fn test(
        &self,
        tests: &TestOptions,
        options: &RunOptions,
        reporter: &mut dyn Reporter,
    ) -> Result<Collected> {
        let _lock = self.lock()?;
        self.journal().finish_interrupted()?;
        if !options.resolve {
            let collected = self.run_tests(tests, options, reporter)?;
            if collected.verdict == Verdict::Failed {
                suggest_after_failure(self.finder(), &collected, self.host);
            }
            return Ok(collected);
        }
        let folding = fold_conflicts(self.finder(), &self.journal())?;
        if folding.is_some() {
            self.host.note("moved the conflict markers around assertions into their literals; `cargo snap undo` takes that back");
        }
        let mut collected = self.run_tests(tests, options, reporter)?;
        if let (Some(folding), Some(accepting)) = (&folding, &collected.accepted.entry) {
            self.journal().join(folding, accepting)?;
        }
        let left = unresolved(self.finder(), &collected);
        collected.unrepairable.extend(left);
        Ok(collected)
    }

    /// Builds the tests, and returns those that [`test`](Self::test) would run with these options.
    ///
    /// No test runs, and no snapshot changes.
    pub fn affected_tests(
        &self,
        tests: &TestOptions,
        options: &RunOptions,
    ) -> Result<Vec<AffectedTest>> {
        let _lock = self.lock()?;
        with_built_tests(self.finder(), self.host, tests, options, tests_to_run)
    }

    /// Runs the tests several times, and names the snapshots that vary or hold something of this
    /// machine. No file is changed, and only the first run is reported.
    pub fn audit(
        &self,
        tests: &TestOptions,
        options: &RunOptions,
        run_count: u32,
        reporter: &mut dyn Reporter,
    ) -> Result<Audited> {
        let mut options = options.clone();
        options.update = Update::Check;
        let mut runs = vec![self.test(tests, &options, reporter)?];
        for number in 2..=run_count {
            self.host.note(&format!("run {number} of {run_count}"));
            runs.push(self.test(tests, &options, &mut Silent)?);
        }
        Ok(audit::judge(self.workspace, tests, &runs))
    }

    fn run_tests(
        &self,
        tests: &TestOptions,
        options: &RunOptions,
        reporter: &mut dyn Reporter,
    ) -> Result<Collected> {
        let collected = with_built_tests(self.finder(), self.host, tests, options, |context| {
            test_run::run(context, reporter)
        });
        if matches!(collected, Err(Error::Build)) {
            suggest_resolving(self.finder(), self.host);
        }
        if collected.is_err() {
            // If this fails too, the next command tries again.
            _ = self.journal().record_interrupted_update(self.finder());
        }
        collected
    }

    /// Reads what is pending in the whole workspace, or only in the selected packages.
    ///
    /// This writes nothing.
    pub fn pending(&self, only_selected: bool) -> Pending {
        let finder = self.finder();
        let mut files = Vec::from_iter(finder.all_pending_files());
        if only_selected {
            files.retain(|path| {
                let package = finder.package_of(&self.pending_folder.target_of(path));
                package.is_some_and(|package| package.selected)
            });
        }
        read_pending(self.finder(), &files)
    }

    /// Reads the snapshots that differ from the merge base with a revision, committed or not.
    ///
    /// Rejecting one brings back the base's value, and accepting one writes nothing.
    pub fn since(&self, base: &str, only_selected: bool) -> Result<Pending> {
        changed_since(self.workspace, base, |path| {
            !only_selected || self.finder().package_of(path).is_some_and(|it| it.selected)
        })
    }

    /// Makes the mismatches that a run saved in a file pending, as one entry of the journal.
    pub fn import(&self, file: &Path) -> Result<Imported> {
        let _lock = self.lock()?;
        import(self.finder(), &self.journal(), file)
    }

    /// Reads again the files that these snapshots came from.
    pub fn reread<'s>(&self, snapshots: impl IntoIterator<Item = &'s Snapshot>) -> Pending {
        let (committed, pending): (Vec<&Snapshot>, Vec<&Snapshot>) =
            snapshots.into_iter().partition(|it| it.is_committed());
        let files: BTreeSet<_> = pending
            .into_iter()
            .map(|snapshot| snapshot.id.pending.clone())
            .collect();
        let mut found = read_pending(self.finder(), &Vec::from_iter(files));
        found.snapshots.extend(still_changed(&committed));
        found
    }

    /// Accepts or rejects snapshots.
    ///
    /// One call is one entry of the journal, which [`undo`](Self::undo) takes back whole.
    pub fn decide(&self, decision: Decision, chosen: &[&Snapshot]) -> Result<Decided> {
        let _lock = self.lock()?;
        decide(&self.journal(), decision, chosen, Vec::new())
    }

    /// Deletes snapshots and their data files, as one entry of the journal.
    pub fn prune(&self, paths: &[PathBuf]) -> Result<()> {
        let _lock = self.lock()?;
        prune(&self.journal(), paths)
    }

    /// Takes back the last accept, reject or prune. Gives `None` if there is none.
    ///
    /// What cannot be taken back is kept aside, and the next call goes on to the earlier decision.
    pub fn undo(&self) -> Result<Option<Undone>> {
        let _lock = self.lock()?;
        self.journal().undo_last()
    }

    /// Takes back one decision, whatever another process has decided since.
    pub fn undo_entry(&self, entry: &EntryId) -> Result<Undone> {
        let _lock = self.lock()?;
        self.journal().undo(entry)
    }

    /// Finishes a change that was killed part of the way.
    pub fn recover(&self) -> Result<()> {
        let journal = self.journal();
        if !journal.is_interrupted() {
            return Ok(());
        }
        let _lock = self.lock()?;
        journal.finish_interrupted()
    }

    /// A path as the user would type it in the workspace's root.
    pub fn shown(&self, path: &Path) -> String {
        paths::relative(path, &self.workspace.root)
    }

    /// The lock is held for one change or one run, and not for a whole review, so that tests can
    /// run beside a review. A forced update that was killed is recorded before anything else changes.
    fn lock(&self) -> Result<Lock> {
        let lock = session::lock(self.workspace, Tool::Snap, self.host)?;
        self.journal().record_interrupted_update(self.finder())?;
        Ok(lock)
    }

    fn finder(&self) -> Finder<'_> {
        Finder {
            workspace: self.workspace,
            include_ignored: self.config.include_ignored,
            pending_folder: &self.pending_folder,
        }
    }

    fn journal(&self) -> Journal<'a> {
        Journal::new(self.workspace, self.host)
    }
}
