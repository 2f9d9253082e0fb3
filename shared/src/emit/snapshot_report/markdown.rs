//! The report as a comment on a pull request.

use super::report::{CONTEXT_LINES, Section, SnapshotReport, Way, clipped, remark};
use crate::emit::markdown_text::{escape, fence_around};
use crate::snapshot::Snapshot;
use crate::snapshot::diff::{Line, Row};
use crate::system::text::{counted, one_line};

/// GitHub takes a comment of 65,536 characters. The rest is left for whoever posts this.
const MAX_BYTES: usize = 60_000;
/// This much is kept for the lines of each section that open its fold and count what is left out.
const FOLD_BYTES: usize = 120;
const MAX_DIFF_LINES: usize = 40;
const MAX_LINE_CHARS: usize = 400;
const MAX_NOTES: usize = 10;

impl SnapshotReport<'_> {
    /// Returns Markdown that fits a comment. An example of each change comes before anything else
    /// gets room, and whatever does not fit is counted.
    pub fn markdown(&self) -> String {
        let mut text = self.markdown_head();
        let mut room = MAX_BYTES.saturating_sub(text.len() + FOLD_BYTES);

        let mut examples = Vec::new();
        for section in &self.sections {
            let example = heading(section) + &name_and_diff(section.snapshots[0]);
            let Some(left) = room.checked_sub(example.len() + FOLD_BYTES) else {
                break;
            };
            room = left;
            examples.push(example);
        }

        let (shown, left_out) = self.sections.split_at(examples.len());
        let mut folds_left = shown.iter().filter(|it| it.snapshots.len() > 1).count();
        for (section, example) in shown.iter().zip(examples) {
            text += &example;
            if section.snapshots.len() > 1 {
                let fold = fold(section, room / folds_left);
                room = room.saturating_sub(fold.len());
                folds_left -= 1;
                text += &fold;
            }
        }
        if !left_out.is_empty() {
            let count = left_out.iter().map(|it| it.snapshots.len()).sum();
            let count = counted(count, "more snapshot");
            text += &format!("**{count} did not fit here.** `--html` shows all.\n");
        }
        text
    }

    fn markdown_head(&self) -> String {
        let mut text = format!("## {}", self.headline());
        if let Some(base) = self.base {
            text += &format!(" since {}", code(base));
        }
        text += "\n\n";
        for note in self.notes.iter().take(MAX_NOTES) {
            let note = escape(&clipped(note, MAX_LINE_CHARS));
            text += &format!("> **Note:** {note}\n\n");
        }
        if self.notes.len() > MAX_NOTES {
            let more = counted(self.notes.len() - MAX_NOTES, "more note");
            text += &format!("> And {more}.\n\n");
        }
        if !self.common.is_empty() {
            text += "The most common replacements:\n\n";
            for (replacement, count) in &self.common {
                text += &format!("- {} in {count} snapshots\n", code(replacement));
            }
            text.push('\n');
        }
        text
    }
}

fn heading(section: &Section<'_>) -> String {
    let title = match &section.way {
        Way::Alike(change) => code(change),
        way => way.title().to_owned(),
    };
    format!("### {}: {title}\n\n", section.count())
}

/// The snapshots after a section's example, as many as fit in `room` bytes.
fn fold(section: &Section<'_>, room: usize) -> String {
    let rest = &section.snapshots[1..];
    let mut body = String::new();
    for (index, snapshot) in rest.iter().enumerate() {
        let entry = if section.is_alike() {
            format!("- {}\n", name(snapshot))
        } else {
            name_and_diff(snapshot)
        };
        if body.len() + entry.len() > room {
            body += &format!("\n{} did not fit here.\n", rest.len() - index);
            break;
        }
        body += &entry;
    }
    let count = rest.len();
    format!("<details><summary>{count} more</summary>\n\n{body}\n</details>\n\n")
}

fn name(snapshot: &Snapshot) -> String {
    match remark(snapshot) {
        Some(remark) => format!("{} ({})", code(&snapshot.label), code(&remark)),
        None => code(&snapshot.label),
    }
}

fn name_and_diff(snapshot: &Snapshot) -> String {
    let mut lines = Vec::new();
    if snapshot.old.as_ref() != Some(&snapshot.new) {
        lines = diff_lines(snapshot);
    }
    if lines.is_empty() {
        return format!("{}\n\n", name(snapshot));
    }
    if lines.len() > MAX_DIFF_LINES {
        let more = counted(lines.len() - MAX_DIFF_LINES, "more line");
        lines.truncate(MAX_DIFF_LINES);
        lines.push(format!("@@ {more} @@"));
    }
    let diff = lines.join("\n");
    let fence = fence_around(&diff);
    format!("{}\n\n{fence}diff\n{diff}\n{fence}\n\n", name(snapshot))
}

fn diff_lines(snapshot: &Snapshot) -> Vec<String> {
    let mut lines = Vec::new();
    for row in snapshot.rows(CONTEXT_LINES) {
        match row {
            Row::Same(_, line) => lines.push(diff_line(' ', &line)),
            Row::Skipped(count) => lines.push(format!("@@ {count} unchanged lines @@")),
            Row::Changed { old, new } => {
                lines.extend(old.iter().map(|line| diff_line('-', line)));
                lines.extend(new.iter().map(|line| diff_line('+', line)));
            }
        }
    }
    lines
}

fn diff_line(sign: char, line: &Line) -> String {
    let text: String = line.pieces.iter().map(|(_, it)| it.as_str()).collect();
    format!("{sign} {}", clipped(&text, MAX_LINE_CHARS))
}

/// A code span, in which neither markup nor a mention acts.
fn code(text: &str) -> String {
    let text = clipped(&one_line(text), MAX_LINE_CHARS);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let ticks = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}
