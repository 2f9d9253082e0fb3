//! Turns a measured run into files and a table, and checks the gates.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, bail};
use covsnap::coverage::{Failure, LineRecord, Report, ReportOptions, Run, Settings};
use covsnap::emit::{self, Format, Table, View};
use covsnap::{
    Baseline, CargoOptions, Host, MeasureOptions, Measured, Verdict, Workspace, write_file,
};
use covsnap_cli::{Console, Exit, Stream};

use crate::args::{MeasureArgs, ReportArgs};
use crate::outputs::{Content, Output, Outputs, render};
use crate::{github, html};

/// The width of the table when stdout is not a terminal, as in a log.
pub(crate) const LOG_WIDTH: usize = 160;

/// The lines of the last report that `watch` made, once it has made one.
pub(crate) type LastReport = RefCell<Option<LineRecord>>;

/// Everything that is needed to report on a run. It is made before the build, so that the user
/// hears of bad settings without waiting.
pub(crate) struct Reporting<'a> {
    args: &'a ReportArgs,
    workspace: &'a Workspace,
    console: &'a Console,
    settings: Settings,
    options: ReportOptions,
    /// Whether a failed test or program leaves the exit code as it is.
    ignores_failure: bool,
    pub(crate) outputs: Outputs,
    pub(crate) baseline: Option<Baseline>,
    /// Where the table and other text for people go.
    stream: Stream,
    /// Under `watch`, what has changed since this report is printed in place of the table.
    pub(crate) last_report: Option<&'a LastReport>,
}

impl<'a> Reporting<'a> {
    pub(crate) fn new(
        args: &'a ReportArgs,
        workspace: &'a Workspace,
        console: &'a Console,
    ) -> Result<Self> {
        let outputs = args.outputs.plan(workspace.target_dir())?;
        let mut settings = Settings::load(workspace)?;
        if args.gates.gate_partial {
            settings.gate_partial_runs();
        }
        let options = args.options();
        options.check(workspace)?;
        args.idle.check(console)?;
        let baseline = match &args.baseline {
            Some(name) => Some(Baseline::find(name, workspace, console)?),
            None => None,
        };

        let stream = match outputs.on_stdout() {
            Some(Content::SavedRun) if io::stdout().is_terminal() => {
                bail!("a saved run is not text\n  help: give it a path, as in --save=run.cov")
            }
            Some(_) => Stream::Stderr,
            None => Stream::Stdout,
        };
        Ok(Self {
            args,
            workspace,
            console,
            settings,
            options,
            ignores_failure: false,
            outputs,
            baseline,
            stream,
            last_report: None,
        })
    }

    /// The same for a subcommand that measures first.
    pub(crate) fn after(
        args: &'a MeasureArgs,
        workspace: &'a Workspace,
        console: &'a Console,
    ) -> Result<Self> {
        Ok(Self {
            ignores_failure: args.ignore_run_fail,
            ..Self::new(&args.report, workspace, console)?
        })
    }

    /// Narrows the report of an earlier run to the packages that cargo's flags select.
    pub(crate) fn narrow_to(&mut self, cargo: &CargoOptions) -> Result<()> {
        self.options.packages.clone_from(&cargo.packages);
        self.options
            .exclude_packages
            .extend_from_slice(&cargo.exclude);
        Ok(self.options.check(self.workspace)?)
    }

    /// Leaves stdout to a test reporter. This fails if a coverage format already has it.
    pub(crate) fn give_stdout_to_reporter(&mut self) -> Result<()> {
        if self.stream == Stream::Stderr {
            bail!(
                "a reporter and a coverage format cannot both write to stdout\n  help: give one of them a path with =PATH"
            );
        }
        self.stream = Stream::Stderr;
        Ok(())
    }

    /// Returns where a measured program's stdout goes, so that it does not mix with a format.
    pub(crate) fn program_stdout(&self) -> Stdio {
        match self.stream {
            Stream::Stdout => Stdio::inherit(),
            Stream::Stderr => io::stderr().into(),
        }
    }

    /// Catches `--html out`, where the folder lacks its `=` and so became one of the `filters`. It
    /// may be meant as one, so this is no error.
    pub(crate) fn hint_at_stray_path(&self, filters: &[impl AsRef<OsStr>]) {
        let words: Vec<_> = std::env::args_os().collect();
        for pair in words.windows(2) {
            let flag = pair[0].to_string_lossy();
            let word = pair[1].to_string_lossy();
            if self.args.outputs.lacks_destination(&flag)
                && !word.starts_with('-')
                && filters.iter().any(|filter| filter.as_ref() == pair[1])
            {
                self.console.warn(&format!(
                    "`{word}` was taken for a test filter; to write there, use {flag}={word}"
                ));
            }
        }
    }

    /// Reports on what was just measured, unless `--no-report` was given or a filter matched
    /// nothing, and returns the exit code for the tests and the report together.
    pub(crate) fn finish(&self, measured: &Measured, options: &MeasureOptions) -> Exit {
        let tests_exit = Exit::after_tests(measured.verdict, self.console);
        let mut run_exit = tests_exit;
        if self.ignores_failure && tests_exit == Exit::TestFailed {
            self.console
                .warn("the run failed, which --ignore-run-fail keeps out of the exit code");
            run_exit = Exit::Success;
        }
        if options.accumulate || measured.filter_matched_nothing() {
            return run_exit;
        }
        let report_exit = match self.report_new(&measured.run, measured.verdict) {
            Ok(exit) => exit,
            Err(error) => Exit::after_error(&error, self.console),
        };
        run_exit.max(report_exit)
    }

    fn report_new(&self, run: &Run, tests: Verdict) -> Result<Exit> {
        self.publish(self.make_report(run)?, run, tests)
    }

    /// Reports on a run that may be older than the source.
    pub(crate) fn report_earlier(&self, run: &Run) -> Result<Exit> {
        let mut report = self.make_report(run)?;
        report.compare_with_checkout(
            self.workspace,
            &self.settings,
            &self.options,
            self.console,
        )?;
        self.publish(report, run, Verdict::Passed)
    }

    fn make_report<'r>(&self, run: &'r Run) -> covsnap::Result<Report<'r>> {
        let (workspace, settings) = (self.workspace, &self.settings);
        let mut report = Report::new(run, workspace, settings, &self.options, self.console)?;
        if let Some(baseline) = &self.baseline {
            report.compare_with_baseline(
                baseline,
                workspace,
                settings,
                &self.options,
                self.console,
            )?;
        }
        Ok(report)
    }

    /// Writes the outputs, checks the gates and raises the floors. `tests` says how the tests
    /// went, because the figures of a failed run are no basis for new floors.
    fn publish(&self, mut report: Report<'_>, run: &Run, tests: Verdict) -> Result<Exit> {
        report.say_remarks(self.workspace, &self.settings, self.console);
        let gates = self.args.gates;
        let failures =
            report.failed_gates(gates.floors(), gates.caps(), &self.settings, self.console);
        if self.outputs.has(Format::Markdown) || github::is_in_actions() {
            report.prepare_comment(tests, &failures, self.workspace);
        }
        let outputs_exit = self.write_outputs(&report, run);
        let gates_exit = self.print_failures(&failures);

        if self.args.gates.ratchet {
            if tests == Verdict::Passed {
                report.ratchet(&self.settings, self.console)?;
            } else {
                self.console
                    .note("no floor is raised, because the tests did not pass");
            }
        }
        Ok(outputs_exit.max(gates_exit))
    }

    /// Tries every output before it prints any error, so that one bad path costs no other output.
    fn write_outputs(&self, report: &Report<'_>, run: &Run) -> Exit {
        let mut results = Vec::new();
        for output in &self.outputs.files {
            results.push(self.write_output(output, report, run));
        }
        if let Some(folder) = &self.outputs.html {
            results.push(self.write_html(folder, report, run));
        }
        if let Some(folder) = &self.outputs.text_folder {
            results.push(self.write_text_pages(folder, report));
        }
        let is_of_change = self.args.diff.is_some() || self.baseline.is_some();
        if is_of_change && github::is_in_actions() {
            results.push(github::publish(report, self.stream, self.console));
        }
        let mut views = Vec::new();
        for path in &self.args.views.show {
            match report.find_source(self.workspace, path) {
                Ok(key) => views.push(View::Source(key)),
                Err(error) => results.push(Err(error.into())),
            }
        }
        views.extend(self.args.views.next.map(|limit| View::Next(limit.get())));
        results.push(self.print_summary(report, &views));

        let mut exit = Exit::Success;
        for result in results {
            if let Err(error) = result {
                exit = Exit::after_error(&error, self.console);
            }
        }
        exit
    }

    fn write_output(&self, output: &Output, report: &Report<'_>, run: &Run) -> Result<()> {
        let bytes = match output.content {
            Content::Format(format) => render(format, report)?.into_bytes(),
            Content::SavedRun => {
                let saved = run.as_baseline(self.workspace, &self.settings, &self.options);
                saved.to_bytes()
            }
        };
        let Some(path) = &output.path else {
            self.console.print_bytes(&bytes)?;
            return Ok(());
        };
        // An unchanged file is left alone. A newer file in a package would make cargo run the
        // package's build script again, and compile everything that depends on it.
        if !file_holds(path, &bytes) {
            write_file(path, &bytes)?;
        }
        self.console.status("Wrote", &path.to_string_lossy());
        Ok(())
    }

    fn write_html(&self, folder: &Path, report: &Report<'_>, run: &Run) -> Result<()> {
        let front_page = html::write_site(folder, report, run, self.workspace)?;
        self.console.status("Wrote", &front_page.to_string_lossy());
        if self.args.outputs.open
            && let Err(error) = open::that_detached(&front_page)
        {
            self.console
                .warn(&format!("cannot open a browser: {error}"));
        }
        Ok(())
    }

    /// Writes the table and each annotated file, in the places where cargo-llvm-cov has them.
    fn write_text_pages(&self, folder: &Path, report: &Report<'_>) -> Result<()> {
        for (name, text) in emit::text_pages(report)? {
            write_file(&folder.join("coverage").join(name), &text)?;
        }
        let table = self.summary(report, &[View::Files])?;
        let plain = anstream::adapter::strip_str(&table).to_string();
        let index = folder.join("index.txt");
        write_file(&index, plain.as_bytes())?;
        self.console.status("Wrote", &index.to_string_lossy());
        Ok(())
    }

    /// Prints the views that the user chose, or the table if there are none.
    fn print_summary(&self, report: &Report<'_>, chosen: &[View<'_>]) -> Result<()> {
        let earlier = self
            .last_report
            .and_then(|last| last.replace(Some(LineRecord::of(report))));
        let wants_table = self.args.views.next.is_none() && self.args.views.show.is_empty();
        let whole = if wants_table { &[View::Files] } else { chosen };
        if let Some(path) = &self.outputs.table_path {
            let plain = anstream::adapter::strip_str(&self.summary(report, whole)?).to_string();
            write_file(path, plain.as_bytes())?;
        }
        let summary = match &earlier {
            Some(earlier) => {
                self.summary(report, &[chosen, &[View::ChangesSince(earlier)]].concat())?
            }
            None => self.summary(report, whole)?,
        };
        self.console.print_to(self.stream, &summary)?;
        Ok(())
    }

    fn summary(&self, report: &Report<'_>, views: &[View<'_>]) -> Result<String> {
        let width = if self.args.outputs.show_missing_lines {
            usize::MAX
        } else {
            self.console.stdout_width().unwrap_or(LOG_WIDTH)
        };
        let mut bytes = Vec::new();
        Table { width }.write_views(report, views, &mut bytes)?;
        Ok(String::from_utf8(bytes)?)
    }

    fn print_failures(&self, failures: &[Failure]) -> Exit {
        let mut exit = Exit::Success;
        for failure in failures {
            self.console.error(&failure.to_string());
            exit = Exit::Unmet;
        }
        exit
    }
}

/// Returns whether `path` is a regular file with exactly these bytes.
fn file_holds(path: &Path, bytes: &[u8]) -> bool {
    let has_same_size = path
        .metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.len() == bytes.len() as u64);
    has_same_size && fs::read(path).is_ok_and(|old| old == bytes)
}
