//! The words of `--explain`, which stand in the table before its last lines.

use std::io::{self, Write};

use crate::coverage::{Absence, Explanation, FileFinding, LineFinding, Report, SourceText};
use crate::source::{Cause, Excluder};
use crate::system::text::{counted, one_line};

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    for explanation in &report.explanations {
        let mut indent = "";
        for sentence in sentences(explanation, report) {
            writeln!(out, "{indent}{}", one_line(&sentence))?;
            indent = "  ";
        }
        writeln!(out)?;
    }
    Ok(())
}

fn sentences(explanation: &Explanation, report: &Report<'_>) -> Vec<String> {
    let path = &explanation.path;
    let mut sentences = Vec::new();
    if let Some((line, finding)) = &explanation.line {
        sentences.push(format!("{path}:{line} {}", of_line(finding)));
    }
    sentences.push(format!("{path} {}", of_file(&explanation.file)));
    sentences.extend(explanation.gaps.iter().cloned());

    let binaries = &explanation.binaries;
    if !binaries.is_empty() {
        sentences.push(format!(
            "binaries that hold the file: {}",
            binaries.join(", ")
        ));
    }
    if report.run.provenance.has_gaps {
        sentences.push(
            "lcov files and saved runs of version 1 do not record binaries, or what they left out"
                .to_owned(),
        );
    }
    match explanation.text {
        SourceText::NotKnownToDiffer => {}
        SourceText::Changed => sentences
            .push("the file has changed since the run, and this is about its text then".to_owned()),
        SourceText::Missing => {
            sentences.push("its source is not here, so nothing within it is left out".to_owned())
        }
    }
    sentences
}

fn of_file(finding: &FileFinding) -> String {
    match finding {
        FileFinding::Counts { package, lines } => {
            let lines = format!("{} lines ran", lines.fraction());
            match package {
                Some(package) => format!("counts for the package {package}: {lines}"),
                None => format!("counts: {lines}"),
            }
        }
        FileFinding::LeftOut(rule) => format!("is left out: {rule}"),
        FileFinding::Absent(absence) => format!("does not count: {}", of_absence(absence)),
    }
}

fn of_absence(absence: &Absence) -> String {
    let words = match absence {
        Absence::PackageNotSelected(package) => {
            return format!("its package {package} was not selected by -p or --workspace");
        }
        Absence::NoFunction => "it has no function, so no measured binary holds code of it",
        Absence::NeverCompiled => {
            "it was never compiled into any measured binary. No `mod` names it, a `cfg` is off, \
             its target was not built, or rustc gave its functions no counters"
        }
        Absence::Unmeasured(reason) => return reason.to_string(),
        Absence::NotRecorded => "the run has no counts for it",
    };
    words.to_owned()
}

fn of_line(finding: &LineFinding) -> String {
    let reason = match finding {
        LineFinding::Counts { count, function } => {
            let ran = match count {
                0 => "is a miss: it ran 0 times".to_owned(),
                1 => "is covered: it ran 1 time".to_owned(),
                _ => format!("is covered: it ran {count} times"),
            };
            return match function {
                Some(function) => format!("counts, and {ran}, in {function}"),
                None => format!("counts, and {ran}"),
            };
        }
        LineFinding::Excluded(cause) => &of_cause(cause),
        LineFinding::ClosingBrackets => {
            "it holds only closing brackets, which --ignore-braces or the key `ignore-braces` excludes"
        }
        LineFinding::NoCode => "there is no code on it",
        LineFinding::NoCounter => {
            "no code with a counter is on it. Declarations have none, nor has code that a `cfg` \
             turned off or a macro rewrote"
        }
        LineFinding::Unmeasured(reason) => &reason.to_string(),
        LineFinding::PastEnd { last } => &format!("the file has only {}", counted(*last, "line")),
    };
    format!("does not count: {reason}")
}

fn of_cause(Cause { by, text, line }: &Cause) -> String {
    match by {
        Excluder::TestAttribute => format!("it is test code, by `{text}` on line {line}"),
        Excluder::Attribute => format!("the attribute `{text}` on line {line} excludes it"),
        Excluder::Marker => format!("the marker `{text}` on line {line} excludes it"),
        Excluder::Macro => format!(
            "the macro `{text}` on line {line} excludes it, as `mock!` and those in `exclude-macros` do"
        ),
    }
}
