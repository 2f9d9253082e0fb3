//! `--markdown` and `--html`, which write changed snapshots down for a reviewer.

use std::env;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use covsnap::emit::SnapshotReport;
use covsnap::snapshot::{Collected, Pending};
use covsnap::text::counted;
use covsnap::{Verdict, Workspace, write_file};
use covsnap_cli::{Console, Stream, means_stdout};

/// The flags that ask for a report.
#[derive(clap::Args, Clone)]
pub(crate) struct ReportArgs {
    /// The changes, grouped, as a comment for a pull request [default: stdout]
    #[arg(long, value_name = "PATH", require_equals = true)]
    markdown: Option<Option<PathBuf>>,
    /// The changes, grouped, as one page with pictures [default: target/snap/changes.html]
    #[arg(long, value_name = "PATH", require_equals = true)]
    html: Option<Option<PathBuf>>,
}

impl ReportArgs {
    pub(crate) fn is_wanted(&self) -> bool {
        self.markdown.is_some() || self.html.is_some()
    }

    /// Returns where the command's other results go. `usual` is where they would go with no report.
    pub(crate) fn result_stream(&self, usual: Stream) -> Result<Stream> {
        let markdown = self.markdown_path().is_some_and(means_stdout);
        let html = matches!(&self.html, Some(Some(path)) if means_stdout(path));
        if !markdown && !html {
            return Ok(usual);
        }
        if (markdown && html) || usual == Stream::Stderr {
            bail!(
                "only one output can go to stdout\n  help: give the report a file, as in --markdown=PATH"
            );
        }
        Ok(Stream::Stderr)
    }

    /// Returns the paths that the user gave.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.markdown.iter().chain(&self.html).flatten()
    }

    fn markdown_path(&self) -> Option<&Path> {
        Some(self.markdown.as_ref()?.as_deref().unwrap_or(Path::new("-")))
    }

    /// Writes the reports of a run of the tests.
    pub(crate) fn write_run(
        &self,
        collected: &Collected,
        workspace: &Workspace,
        stream: Stream,
        console: &Console,
    ) -> Result<()> {
        if !self.is_wanted() {
            return Ok(());
        }
        let mut report = report_of(&collected.pending);
        report.is_run = true;
        if collected.verdict != Verdict::Passed {
            let note = "Some tests failed or did not run, so more snapshots may differ.";
            report.notes.insert(0, note.to_owned());
        }
        for mismatch in &collected.unrepairable {
            let note = format!("A snapshot does not match in {mismatch}");
            report.notes.push(note);
        }
        self.write(&report, workspace, stream, console)
    }

    /// Writes the reports. In GitHub Actions, the Markdown also goes to the job's summary, and the
    /// annotations go to `stream`.
    pub(crate) fn write(
        &self,
        report: &SnapshotReport<'_>,
        workspace: &Workspace,
        stream: Stream,
        console: &Console,
    ) -> Result<()> {
        if let Some(path) = &self.html {
            let default = workspace.target_dir().join("snap").join("changes.html");
            write_to(path.as_ref().unwrap_or(&default), &report.html(), console)?;
        }
        if let Some(path) = self.markdown_path() {
            let markdown = report.markdown();
            write_to(path, &markdown, console)?;
            if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
                console.print_to(stream, &report.annotations(workspace.repository()))?;
                add_to_job_summary(&markdown)?;
            }
        }
        Ok(())
    }
}

/// Groups snapshots, with a note for each thing that is not among them.
pub(crate) fn report_of(pending: &Pending) -> SnapshotReport<'_> {
    let mut report = SnapshotReport::new(&pending.snapshots);
    if pending.same_value > 0 {
        report.notes.push(same_value_note(pending));
    }
    for error in &pending.unreadable {
        report.notes.push(error.to_string());
    }
    report
}

pub(crate) fn same_value_note(pending: &Pending) -> String {
    let count = counted(pending.same_value, "snapshot");
    format!("Not shown: {count} with the same value and another header or layout")
}

fn write_to(path: &Path, text: &str, console: &Console) -> Result<()> {
    if means_stdout(path) {
        console.print_bytes(text.as_bytes())?;
    } else {
        write_file(path, text.as_bytes())?;
        console.status("Wrote", &path.display().to_string());
    }
    Ok(())
}

fn add_to_job_summary(markdown: &str) -> Result<()> {
    let path = env::var_os("GITHUB_STEP_SUMMARY").unwrap_or_default();
    if path.is_empty() {
        return Ok(());
    }
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{markdown}"))
        .with_context(|| format!("cannot write {}", path.display()))
}
