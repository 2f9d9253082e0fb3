//! `cargo snap diff` prints how what is pending differs, or what a branch has changed.

use anyhow::{Result, bail};
use covsnap_cli::{Console, Exit, Stream};

use super::list::List;
use crate::reports::{ReportArgs, report_of};

/// The arguments of `cargo snap diff`.
#[derive(clap::Args)]
pub(super) struct Diff {
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    list: List,
}

impl Diff {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let selection = &self.list.selection;
        if self.list.json && self.reports.is_wanted() {
            bail!("--json cannot be combined with --markdown or --html");
        }
        if self.list.json || (selection.since.is_none() && !self.reports.is_wanted()) {
            return self.list.print_diffs(console);
        }
        let stream = self.reports.result_stream(Stream::Stdout)?;
        let workspace = selection.workspace()?;
        let snapshots = selection.search.open(&workspace, console)?;
        let pending = selection.pending(&snapshots, console)?;

        let mut report = report_of(&pending);
        report.base = selection.since.as_deref();
        if stream == Stream::Stdout {
            console.print(&report.text())?;
        }
        self.reports.write(&report, &workspace, stream, console)?;
        Ok(Exit::Success)
    }
}
