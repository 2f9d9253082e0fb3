//! Puts a comment together.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::fitting::{Item, Section, fit};
use super::{quotes, verdict};
use crate::coverage::{FileReport, Ratio, Report};
use crate::emit::markdown_text::{escape, escape_reason};
use crate::emit::numbers::line_ranges;

/// GitHub refuses a comment of more than 65,536 characters. This leaves room for what a job adds.
pub(super) const COMMENT_BYTES: usize = 60_000;

/// How many characters the ranges of lines in one cell may take.
const RANGES_WIDTH: usize = 60;

pub(in crate::emit) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let missed = missed_changes(report);
    let missed_lines = missed.items.iter().map(|item| item.amount).sum();
    let top = verdict::top(report, missed_lines);
    let sections = vec![
        failed_gates(report),
        lost_lines(report),
        missed,
        unmeasured_changes(report),
        files(report),
    ];
    let room = COMMENT_BYTES.saturating_sub(top.len());
    let text = top + &fit(sections, room);
    writeln!(out, "{}", text.trim_end())
}

fn one(text: String) -> Item {
    Item { text, amount: 1 }
}

fn failed_gates(report: &Report<'_>) -> Section {
    let mut items = Vec::new();
    for failure in &report.judgement.failures {
        let gate = escape(&failure.gate);
        items.push(one(format!("- **{gate}**: {}\n", escape(&failure.figures))));
    }
    Section {
        head: "### Failed gates\n\n".to_owned(),
        items,
        noun: "gate",
    }
}

fn lost_lines(report: &Report<'_>) -> Section {
    let mut items = Vec::new();
    for (file, compared) in report.compared_files() {
        items.extend(quotes::of_lost(file, compared, &report.links));
    }
    Section {
        head: "### Lost lines\n\nThese ran in the baseline, and no longer do.\n\n".to_owned(),
        items,
        noun: "lost line",
    }
}

fn missed_changes(report: &Report<'_>) -> Section {
    let mut items = Vec::new();
    for file in &report.files {
        let lines = missed_changes_in(file, report);
        if !lines.is_empty() {
            items.extend(quotes::of_missed(file, &lines, &report.links));
        }
    }
    Section {
        head: "### Changed lines that did not run\n\n".to_owned(),
        items,
        noun: "changed line",
    }
}

/// Git says which lines changed. Without `--diff`, the baseline does. A lost line is shown once.
fn missed_changes_in(file: &FileReport<'_>, report: &Report<'_>) -> BTreeSet<u32> {
    let compared = report.comparison_of(file);
    let mut lines = match compared {
        Some(compared) if report.diff_base.is_none() => compared.new_missed.clone(),
        _ => file.changed.clone(),
    };
    lines.retain(|line| {
        file.count(*line) == Some(0) && compared.is_none_or(|it| !it.lost.contains_key(line))
    });
    lines
}

fn unmeasured_changes(report: &Report<'_>) -> Section {
    let mut items = Vec::new();
    for gap in report.changed_gaps() {
        let path = escape(&gap.file.path);
        let lines = line_ranges(&gap.ranges, RANGES_WIDTH);
        let reason = escape_reason(&gap.reason.to_string());
        items.push(Item {
            text: format!("| {path} | {lines} | {reason} |\n"),
            amount: gap.lines,
        });
    }
    Section {
        head: "| Changed and not measured | Lines | Why |\n|:--|:--|:--|\n".to_owned(),
        items,
        noun: "unmeasured line",
    }
}

/// A row for each file that has changed code, or whose coverage is not as in the baseline.
fn files(report: &Report<'_>) -> Section {
    let mut titles = vec!["Lines"];
    if report.comparison.is_some() {
        titles.extend(["Points", "Lost", "Gained"]);
    }
    if report.diff_base.is_some() {
        titles.push("Changed lines");
    }
    let row = |path: &str, mut cells: Vec<String>| {
        cells.resize(titles.len(), String::new());
        one(format!("| {} | {} |\n", escape(path), cells.join(" | ")))
    };

    let mut items = Vec::new();
    for file in &report.files {
        if file.totals().changed.total > 0 || report.comparison_of(file).is_some() {
            items.push(row(&file.path, cells(file, report)));
        }
    }
    for key in report.comparison.iter().flat_map(|it| it.gone.keys()) {
        items.push(row(key, vec![String::new(), "gone".to_owned()]));
    }
    Section {
        head: format!(
            "### Files\n\n| File | {} |\n|:--|{}\n",
            titles.join(" | "),
            "--:|".repeat(titles.len())
        ),
        items,
        noun: "file",
    }
}

fn cells(file: &FileReport<'_>, report: &Report<'_>) -> Vec<String> {
    let totals = file.totals();
    let mut cells = vec![figure(totals.lines)];
    if let Some(compared) = report.comparison_of(file) {
        cells.push(compared.drift(totals.lines));
        cells.push(compared.surely_lost().count().to_string());
        cells.push(compared.gained.len().to_string());
    } else if report.comparison.is_some() {
        cells.extend(["0.00", "0", "0"].map(str::to_owned));
    }
    if report.diff_base.is_some() {
        cells.push(figure(totals.changed));
    }
    cells
}

fn figure(lines: Ratio) -> String {
    if lines.total == 0 {
        return "-".to_owned();
    }
    format!("{lines} ({})", lines.fraction())
}
