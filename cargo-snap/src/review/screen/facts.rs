//! What the detail panel says about a snapshot besides its diff.

use covsnap::snapshot::diff::{Replacement, visible};
use covsnap::text::counted;
use ratatui::style::Style;
use ratatui::text::Line;

use super::theme::Theme;
use super::wrap::wrap;
use crate::review::items::Item;
use crate::review::state::Review;

/// Above the diff, at most this many changed places from `--why` are named.
const BRIEF_CAUSES: usize = 2;
/// Above the diff, each fact gets at most this many rows.
const BRIEF_ROWS: usize = 2;
/// Above the diff, at most this many replacements are named.
const BRIEF_REPLACEMENTS: usize = 3;

/// A label and a text.
struct Entry {
    label: String,
    text: String,
    style: Style,
}

/// Returns all facts in full, for when they have the panel to themselves.
pub(super) fn all_facts(
    item: &Item,
    review: &Review<'_>,
    width: usize,
    theme: Theme,
) -> Vec<Line<'static>> {
    let mut entries = replacements(item, review, usize::MAX, theme);
    entries.extend(item.snapshot.expression.clone().map(|text| Entry {
        label: "expression: ".to_owned(),
        text,
        style: theme.accent,
    }));
    entries.extend(facts(item, usize::MAX, theme));

    let mut lines = Vec::new();
    for entry in entries {
        let indent = " ".repeat(entry.label.chars().count());
        let mut label = entry.label.as_str();
        for line in entry.text.split('\n') {
            lines.extend(rows_of(label, entry.style, line, width));
            label = &indent;
        }
    }
    lines
}

/// Returns the facts in at most `height` rows. The last row says so if something is left out.
pub(super) fn brief_facts(
    item: &Item,
    review: &Review<'_>,
    width: usize,
    height: usize,
    theme: Theme,
) -> Vec<Line<'static>> {
    let mut entries = facts(item, BRIEF_CAUSES, theme);
    let warnings = item
        .snapshot
        .facts(0)
        .iter()
        .filter(|it| it.is_warning)
        .count();
    let mut shared = replacements(item, review, BRIEF_REPLACEMENTS + 1, theme);
    let mut is_cut = shared.len() > BRIEF_REPLACEMENTS;
    shared.truncate(BRIEF_REPLACEMENTS);
    entries.splice(warnings..warnings, shared);

    let mut lines = Vec::new();
    for entry in entries {
        let text: Vec<_> = entry.text.lines().map(str::trim).collect();
        let rows = rows_of(&entry.label, entry.style, &text.join(" "), width);
        is_cut |= rows.len() > BRIEF_ROWS;
        lines.extend(rows.into_iter().take(BRIEF_ROWS));
    }
    if is_cut || lines.len() > height {
        lines.truncate(height.saturating_sub(1));
        lines.push(Line::styled("… i shows the rest", theme.dim));
    }
    lines
}

/// Lists the unapproved replacements that other snapshots have too, and counts the approved ones.
fn replacements(item: &Item, review: &Review<'_>, most: usize, theme: Theme) -> Vec<Entry> {
    let approvals = &review.approvals;
    let mut entries = Vec::new();
    let is_approved = |replacement: &&Replacement| approvals.approved.contains(*replacement);
    let approved = item.replacements().filter(is_approved).count();
    if approved > 0 {
        entries.push(Entry {
            label: "approved: ".to_owned(),
            text: format!("{}; e shows all", counted(approved, "replacement")),
            style: theme.added,
        });
    }
    for entry in &approvals.entries {
        // The most common come first.
        if entry.items.len() < 2 || entries.len() >= most {
            break;
        }
        let replacement = &entry.replacement;
        if !is_approved(&replacement) && item.replacements().any(|it| it == replacement) {
            entries.push(Entry {
                label: format!("{}× ", entry.items.len()),
                text: replacement.to_string(),
                style: theme.accent,
            });
        }
    }
    entries
}

fn facts(item: &Item, most_causes: usize, theme: Theme) -> Vec<Entry> {
    let mut entries = Vec::new();
    for fact in item.snapshot.facts(most_causes) {
        entries.push(Entry {
            label: format!("{}: ", fact.name),
            text: fact.text,
            style: if fact.is_warning {
                theme.warning.bold()
            } else {
                theme.accent
            },
        });
    }
    entries
}

fn rows_of(label: &str, style: Style, text: &str, width: usize) -> Vec<Line<'static>> {
    let text = visible(text);
    let rows = wrap(&[(style, label), (Style::new(), &text)], width);
    rows.into_iter().map(Line::from).collect()
}
