//! `cargo cov audit` finds tests that assert nothing, flaky tests, and lines whose coverage varies.

use std::io;
use std::num::NonZero;
use std::ops::RangeInclusive;

use anyhow::Result;
use covsnap::emit::line_ranges;
use covsnap::text::{counted, one_line};
use covsnap::{Audit as Findings, CoverageRunner, Event, MeasureDefaults, Reporter};
use covsnap_cli::{Console, Exit, TestArgs, Tool, progress_bar};
use serde_json::{Value, json};

/// The arguments of `cargo cov audit`.
#[derive(clap::Args)]
pub(super) struct Audit {
    /// How many times to run the tests
    #[arg(long, value_name = "N", default_value = "3")]
    repeat: NonZero<usize>,
    /// One JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tests: TestArgs,
}

impl Audit {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let repeats = self.repeat.get();
        let mut args = self.tests.clone();
        args.harness.isolate_tests("audit")?;
        let (mut workspace, mut tests) = args.load(Tool::Cov)?;
        let defaults = MeasureDefaults::load(&workspace)?;
        defaults.choose_packages(&mut tests.cargo, &mut workspace);
        defaults.choose_features(&mut tests.cargo, &workspace);
        tests.harness.never_fail_fast();

        let mut reporters = Vec::new();
        if let Some(bar) = progress_bar(console) {
            reporters.push(bar);
        }
        reporters.push(Box::new(RepeatReporter {
            console,
            started: 0,
            repeats,
        }));
        let findings =
            CoverageRunner::open(&workspace, console)?.audit(&tests, repeats, &mut reporters)?;

        let sections = sections(&findings, repeats);
        if self.json {
            console.print(&format!("{}\n", as_json(&findings, repeats)))?;
        } else {
            console.print(&as_text(&sections))?;
            console.print(&as_text(&[advice(&findings)]))?;
        }

        let mut exit = Exit::after_tests(findings.verdict, console);
        if sections.iter().any(|section| !section.entries.is_empty()) {
            exit = exit.max(Exit::Unmet);
        }
        Ok(exit)
    }
}

/// A test's binary and name.
type TestName = (String, String);

/// A file's path, and some ranges of its lines.
type FileLines = (String, Vec<RangeInclusive<u32>>);

/// The findings of one kind, as text.
struct Section {
    title: &'static str,
    entries: Vec<String>,
}

fn sections(findings: &Findings, repeats: usize) -> Vec<Section> {
    let times = counted(repeats, "time");
    let flaky = findings
        .flaky
        .iter()
        .map(|(test, passes)| format!("{} passed {passes} of {times}", test_text(test)));
    vec![
        Section {
            title: "Tests that assert nothing",
            entries: findings.assertion_free.iter().map(test_text).collect(),
        },
        Section {
            title: "Files with lines that only those tests reach",
            entries: findings.unchecked_lines.iter().map(lines_text).collect(),
        },
        Section {
            title: "Flaky tests",
            entries: flaky.collect(),
        },
        Section {
            title: "Files with lines that ran in some repeats only",
            entries: findings.varying_lines.iter().map(lines_text).collect(),
        },
        Section {
            title: "Tests that never passed",
            entries: findings.always_failing.iter().map(test_text).collect(),
        },
    ]
}

/// What is worth a look but may be meant, and so leaves the exit code alone.
fn advice(findings: &Findings) -> Section {
    Section {
        title: "Tests whose only assertion is an unwrap in a helper",
        entries: findings.helper_unwrap_only.iter().map(test_text).collect(),
    }
}

fn test_text((binary, name): &TestName) -> String {
    format!("{binary} {name}")
}

fn lines_text((path, ranges): &FileLines) -> String {
    format!("{path}: {}", line_ranges(ranges, usize::MAX))
}

fn as_text(sections: &[Section]) -> String {
    let mut text = String::new();
    for section in sections {
        text += &format!("{}: {}\n", section.title, section.entries.len());
        for entry in &section.entries {
            text += &format!("  {}\n", one_line(entry));
        }
    }
    text
}

fn as_json(findings: &Findings, repeats: usize) -> Value {
    json!({
        "repeats": repeats,
        "assertion_free": Value::from_iter(findings.assertion_free.iter().map(test_json)),
        "helper_unwrap_only": Value::from_iter(findings.helper_unwrap_only.iter().map(test_json)),
        "unchecked_lines": Value::from_iter(findings.unchecked_lines.iter().map(lines_json)),
        "flaky": Value::from_iter(findings.flaky.iter().map(flaky_json)),
        "varying_lines": Value::from_iter(findings.varying_lines.iter().map(lines_json)),
        "always_failing": Value::from_iter(findings.always_failing.iter().map(test_json)),
    })
}

fn test_json((binary, name): &TestName) -> Value {
    json!({ "binary": binary, "name": name })
}

fn flaky_json(((binary, name), passes): &(TestName, usize)) -> Value {
    json!({ "binary": binary, "name": name, "passes": passes })
}

fn lines_json((path, ranges): &FileLines) -> Value {
    let lines: Vec<u32> = ranges.iter().cloned().flatten().collect();
    json!({ "file": path, "lines": lines })
}

/// Announces each repeat. It says nothing of single tests, because the findings follow.
struct RepeatReporter<'a> {
    console: &'a Console,
    started: usize,
    repeats: usize,
}

impl Reporter for RepeatReporter<'_> {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        if let Event::RunStarted { tests, .. } = event {
            self.started += 1;
            let tests = counted(*tests, "test");
            let text = format!("{tests}, repeat {} of {}", self.started, self.repeats);
            self.console.status("Running", &text);
        }
        Ok(())
    }
}
