//! The top of a comment: what is wrong, if anything is, and the figures.

use super::fitting::shortened;
use crate::coverage::Report;
use crate::emit::markdown_text::{escape, escape_reason};
use crate::emit::numbers::total_lines;
use crate::emit::{baseline, changed};
use crate::system::text::counted;

/// The most bytes of a note that are shown.
const NOTE_LIMIT: usize = 600;

/// `missed` is how many lines of the change did not run.
pub(super) fn top(report: &Report<'_>, missed: usize) -> String {
    let total = report.totals().lines;
    let mut text = format!("## {}\n\n", headline(report, missed));
    text += &format!("Total: **{}**\n\n", total_lines(total));
    let mut notes = report.caveats();
    if let Some(comparison) = &report.comparison {
        text += &format!(
            "Against {}: **{}**, {}\n\n",
            escape(&shortened(&comparison.name, NOTE_LIMIT)),
            baseline::tally(comparison),
            baseline::movement(comparison, total)
        );
        notes.extend(comparison.differences.iter().cloned());
    }
    if let Some(base) = &report.diff_base {
        let base = escape(&shortened(base, NOTE_LIMIT));
        text += &format!("Changed since {base}: **{}**\n\n", changed::summary(report));
    }
    for note in notes {
        let note = escape_reason(&shortened(&note, NOTE_LIMIT));
        text += &format!("> **Note:** {note}\n\n");
    }
    text
}

fn headline(report: &Report<'_>, missed: usize) -> String {
    let mut findings = Vec::new();
    if report.judgement.tests_failed {
        findings.push("tests failed".to_owned());
    }
    if let gates @ 1.. = report.judgement.failures.len() {
        findings.push(format!("{} failed", counted(gates, "gate")));
    }
    let mark = if findings.is_empty() { "⚠️" } else { "❌" };

    if report.files.is_empty() {
        findings.push("nothing was measured".to_owned());
    }
    if let Some(comparison) = &report.comparison {
        if let lost @ 1.. = comparison.lost_lines() {
            findings.push(format!("{} lost", counted(lost, "line")));
        }
        if let files @ 1.. = comparison.unfollowed_files() {
            findings.push(format!("{} not compared", counted(files, "file")));
        }
    }
    if missed > 0 {
        findings.push(format!("{} not run", counted(missed, "changed line")));
    }
    if let unmeasured @ 1.. = report.changed_gaps().iter().map(|gap| gap.lines).sum() {
        let lines = counted(unmeasured, "changed line");
        findings.push(format!("{lines} not measured"));
    }

    if !findings.is_empty() {
        format!("{mark} Coverage: {}", findings.join(", "))
    } else if report.comparison.is_some() {
        "✅ Coverage: nothing lost, and no new line missed".to_owned()
    } else {
        "✅ Coverage: no changed line missed".to_owned()
    }
}
