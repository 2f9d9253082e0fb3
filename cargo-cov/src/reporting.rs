//! From a run to its files, its table and its gates.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use covsnap::coverage::{Index, Report, Run, Settings};
use covsnap::emit::{self, Format, Table};
use covsnap::{Host, MeasureOptions, Measured, Workspace, write_file};
use covsnap_cli::{Console, Exit};

use crate::args::ReportArgs;
use crate::outputs::{Content, Outputs};

/// For a table that goes to a log.
const LOG_WIDTH: usize = 160;

/// Made before the build, so that bad settings are found without waiting for it.
pub(crate) struct Reporting<'a> {
    args: &'a ReportArgs,
    workspace: &'a Workspace,
    console: &'a Console,
    settings: Settings,
    pub(crate) outputs: Outputs,
    stdout_is_taken: bool,
}

impl<'a> Reporting<'a> {
    pub(crate) fn new(
        args: &'a ReportArgs,
        workspace: &'a Workspace,
        console: &'a Console,
    ) -> Result<Self> {
        let (outputs, settings) = (args.outputs.plan(workspace)?, Settings::load(workspace)?);
        args.options().check(workspace)?;
        if outputs
            .files
            .iter()
            .any(|(content, path)| matches!((content, path), (Content::SavedRun, None)))
            && std::io::stdout().is_terminal()
        {
            bail!("a saved run is not text\n  help: give it a path, as in --save=run.cov");
        }
        Ok(Self {
            args,
            workspace,
            console,
            settings,
            stdout_is_taken: outputs.take_stdout(),
            outputs,
        })
    }

    /// A test reporter writes there.
    pub(crate) fn give_up_stdout(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.stdout_is_taken, true) {
            bail!(
                "a reporter and a coverage format cannot both write to stdout\n  help: give one of them a path with =PATH"
            );
        }
        Ok(())
    }

    /// Where a measured program's own output goes, so that it does not spoil a format's.
    pub(crate) fn program_stdout(&self) -> Stdio {
        if self.stdout_is_taken {
            std::io::stderr().into()
        } else {
            Stdio::inherit()
        }
    }

    pub(crate) fn conclude(&self, measured: &Measured, options: &MeasureOptions) -> Exit {
        let tested = Exit::after_tests(measured.verdict, self.console);
        if options.accumulate {
            return tested;
        }
        tested.max(
            self.report(&measured.run, tested)
                .unwrap_or_else(|error| Exit::after_error(&error, self.console)),
        )
    }

    /// `tested` is how the tests went: after a failure, figures are no basis for new floors.
    pub(crate) fn report(&self, run: &Run, tested: Exit) -> Result<Exit> {
        let report = Report::new(
            run,
            self.workspace,
            &self.settings,
            &self.args.options(),
            self.console,
        )?;
        // One path that cannot be written costs no other output.
        let mut written: Vec<_> = self
            .outputs
            .files
            .iter()
            .map(|(content, path)| self.write(*content, path.as_deref(), &report, run))
            .collect();
        written.extend(
            self.outputs
                .html
                .as_ref()
                .map(|folder| self.write_html(folder, &report, run)),
        );
        written.push(self.tell_github(&report));
        written.push(self.show_table(&report));
        let mut exit = written
            .iter()
            .filter_map(|result| result.as_ref().err())
            .fold(Exit::Success, |_, error| {
                Exit::after_error(error, self.console)
            });

        let gates = self.args.gates;
        for failure in
            report.failed_gates(gates.floors(), gates.caps(), &self.settings, self.console)
        {
            self.console.error(&failure.to_string());
            exit = exit.max(Exit::Unmet);
        }
        match tested {
            Exit::Success if gates.ratchet => report.ratchet(&self.settings, self.console)?,
            _ if gates.ratchet => self
                .console
                .note("no floor is raised, because the tests did not pass"),
            _ => {}
        }
        Ok(exit)
    }

    fn write(
        &self,
        content: Content,
        path: Option<&Path>,
        report: &Report<'_>,
        run: &Run,
    ) -> Result<()> {
        let bytes = match content {
            Content::Format(format) => render(format, report)?.into_bytes(),
            Content::SavedRun => run.to_bytes(),
        };
        let Some(path) = path else {
            return Ok(self.console.print_bytes(&bytes)?);
        };
        // A newer file in a package makes cargo run its build script again, and compile all that follows.
        let is_current = path
            .metadata()
            .is_ok_and(|found| found.is_file() && found.len() == bytes.len() as u64)
            && std::fs::read(path).is_ok_and(|old| old == bytes);
        if !is_current {
            write_file(path, &bytes)?;
        }
        self.console.status("Wrote", &path.to_string_lossy());
        Ok(())
    }

    fn write_html(&self, folder: &Path, report: &Report<'_>, run: &Run) -> Result<()> {
        let index = Index::load(self.workspace)
            .ok()
            .flatten()
            .filter(|index| index.is_of(run));
        let site = emit::html(report, index.as_ref());
        site.iter()
            .try_for_each(|(name, text)| write_file(&folder.join(name), text.as_bytes()))?;
        let current: HashSet<_> = site.iter().map(|(name, _)| folder.join(name)).collect();
        for page in std::fs::read_dir(folder.join("files"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            if !current.contains(&page) && is_page_of_ours(&page) {
                std::fs::remove_file(&page)
                    .with_context(|| format!("cannot remove {}", page.display()))?;
            }
        }
        let index = folder.join("index.html");
        self.console.status("Wrote", &index.to_string_lossy());
        if let Some(Err(error)) = self.args.outputs.open.then(|| open::that_detached(&index)) {
            self.console
                .warn(&format!("cannot open a browser: {error}"));
        }
        Ok(())
    }

    fn show_table(&self, report: &Report<'_>) -> Result<()> {
        let width = if self.args.outputs.show_missing_lines {
            usize::MAX
        } else {
            self.console.stdout_width().unwrap_or(LOG_WIDTH)
        };
        let table = render(Format::Table(Table { width }), report)?;
        if let Some(path) = &self.outputs.table_path {
            write_file(
                path,
                anstream::adapter::strip_str(&table).to_string().as_bytes(),
            )?;
        }
        self.show(&table)
    }

    fn show(&self, text: &str) -> Result<()> {
        Ok(self.console.print_unless(self.stdout_is_taken, text)?)
    }

    /// Under GitHub Actions, marks the missed changed lines and adds to the job's summary.
    fn tell_github(&self, report: &Report<'_>) -> Result<()> {
        if self.args.options().diff.is_none()
            || std::env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true")
        {
            return Ok(());
        }
        self.show(&render(Format::GithubAnnotations, report)?)?;
        let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty())
        else {
            return Ok(());
        };
        // GitHub drops a summary of more than 1 MiB whole.
        let mut summary = render(Format::Markdown, report)?;
        summary.truncate(
            summary[..summary.floor_char_boundary(900 << 10)]
                .rfind('\n')
                .unwrap_or(0),
        );
        let appended = std::fs::File::options()
            .create(true)
            .append(true)
            .open(&path)
            .and_then(|mut file| writeln!(file, "{summary}\n"));
        appended.with_context(|| format!("cannot write {}", path.display()))
    }
}

fn render(format: Format, report: &Report<'_>) -> Result<String> {
    let mut bytes = Vec::new();
    format.write(report, &mut bytes)?;
    Ok(String::from_utf8(bytes)?)
}

/// A page's name ends in a dash and sixteen hexadecimal digits.
fn is_page_of_ours(path: &Path) -> bool {
    let digest = path
        .to_str()
        .and_then(|name| name.strip_suffix(".html")?.rsplit_once('-'))
        .map(|(_, digest)| digest);
    digest.is_some_and(|digest| {
        digest.len() == 16 && digest.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}
