use std::num::NonZero;
use std::ops::RangeInclusive;

use anyhow::Result;
use covsnap::emit::line_ranges;
use covsnap::text::{counted, one_line};
use covsnap::{Event, Meter, Reporter};
use covsnap_cli::{Console, Exit, TestArgs, progress};
use serde_json::{Value, json};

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
        let mut args = self.tests.clone();
        args.harness.isolate_tests("audit")?;
        let (workspace, mut tests) = args.load("cov")?;
        tests.harness.never_fail_fast();
        let mut reporters: Vec<Box<dyn Reporter>> = Vec::from_iter(progress(console));
        reporters.push(Box::new(Rounds {
            console,
            begun: 0,
            total: self.repeat.get(),
        }));
        let audit =
            Meter::open(&workspace, console)?.audit(&tests, self.repeat.get(), &mut reporters)?;

        let sections = sections(&audit, self.repeat.get());
        let is_clean = sections.iter().all(|(_, lines)| lines.is_empty());
        let section = |(title, lines): &(&str, Vec<String>)| {
            format!(
                "{title}: {}\n{}",
                lines.len(),
                lines
                    .iter()
                    .map(|line| format!("  {}\n", one_line(line)))
                    .collect::<String>()
            )
        };
        console.print(&if self.json {
            format!("{}\n", as_json(&audit, self.repeat.get()))
        } else {
            sections.iter().map(section).collect()
        })?;
        Ok(Exit::after_tests(audit.verdict, console).max(if is_clean {
            Exit::Success
        } else {
            Exit::Unmet
        }))
    }
}

fn sections(audit: &covsnap::Audit, repeats: usize) -> [(&'static str, Vec<String>); 5] {
    let tests = |tests: &[(String, String)]| {
        tests
            .iter()
            .map(|(binary, name)| format!("{binary} {name}"))
            .collect()
    };
    let lines = |files: &[(String, Vec<_>)]| {
        files
            .iter()
            .map(|(path, ranges)| format!("{path}: {}", line_ranges(ranges, usize::MAX)))
            .collect()
    };
    let flaky = audit.flaky.iter().map(|((binary, name), passes)| {
        format!(
            "{binary} {name} passed {passes} of {}",
            counted(repeats, "time")
        )
    });
    [
        ("Tests that assert nothing", tests(&audit.assertion_free)),
        (
            "Files with lines that only those tests reach",
            lines(&audit.unchecked_lines),
        ),
        ("Flaky tests", flaky.collect()),
        (
            "Files with lines that ran in some repeats only",
            lines(&audit.varying_lines),
        ),
        ("Tests that never passed", tests(&audit.always_failing)),
    ]
}

fn as_json(audit: &covsnap::Audit, repeats: usize) -> Value {
    let tests = |tests: &[(String, String)]| {
        Value::from_iter(
            tests
                .iter()
                .map(|(binary, name)| json!({ "binary": binary, "name": name })),
        )
    };
    let lines = |files: &[(String, Vec<RangeInclusive<u32>>)]| {
        Value::from_iter(files.iter().map(
                |(path, ranges)| json!({ "file": path, "lines": Vec::from_iter(ranges.iter().cloned().flatten()) }),
            ))
    };
    let flaky = audit.flaky.iter().map(
        |((binary, name), passes)| json!({ "binary": binary, "name": name, "passes": passes }),
    );
    json!({
        "repeats": repeats,
        "assertion_free": tests(&audit.assertion_free),
        "unchecked_lines": lines(&audit.unchecked_lines),
        "flaky": Value::from_iter(flaky),
        "varying_lines": lines(&audit.varying_lines),
        "always_failing": tests(&audit.always_failing),
    })
}

/// Says only how far the audit is, since its findings follow.
struct Rounds<'a> {
    console: &'a Console,
    begun: usize,
    total: usize,
}

impl Reporter for Rounds<'_> {
    fn report(&mut self, event: &Event<'_>) -> std::io::Result<()> {
        if let Event::RunStarted { tests, .. } = event {
            self.begun += 1;
            self.console.status(
                "Running",
                &format!(
                    "{}, repeat {} of {}",
                    counted(*tests, "test"),
                    self.begun,
                    self.total
                ),
            );
        }
        Ok(())
    }
}
