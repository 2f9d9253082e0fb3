//! The rows of the index: each folder, and below it what it holds.

use std::collections::BTreeMap;

use maud::{Markup, html};
use memchr::memrchr;

use super::layout::{bar, figures, page_name};
use super::shown_file::ShownFile;
use crate::coverage::{FileComparison, Ratio, Report, Totals};
use crate::system::text::{counted, one_line};

/// Below this depth a path is shown in one piece.
const DEPTH_LIMIT: usize = 32;

/// The sort key of a figure with nothing to count. It is above every rate, so it sorts last.
const EMPTY_SORT_KEY: f64 = 2.0;

/// A file, seen from one of the folders above it.
#[derive(Clone, Copy)]
struct Entry<'a> {
    /// The path from that folder.
    path: &'a str,
    file: &'a ShownFile<'a>,
}

pub(super) fn tree_rows(report: &Report<'_>, files: &[ShownFile<'_>]) -> Markup {
    let entries = files.iter().map(|file| Entry {
        path: file.key.trim_start_matches('/'),
        file,
    });
    rows(report, &entries.collect::<Vec<_>>(), 0)
}

/// The rows of what one folder holds: its folders first, and then its files.
fn rows(report: &Report<'_>, entries: &[Entry<'_>], depth: usize) -> Markup {
    let mut folders: BTreeMap<&str, Vec<Entry<'_>>> = BTreeMap::new();
    let mut files = Vec::new();
    for &entry in entries {
        match entry.path.split_once('/') {
            Some((folder, _)) if depth < DEPTH_LIMIT => {
                folders.entry(folder).or_default().push(entry);
            }
            _ => files.push(entry),
        }
    }
    html! {
        @for inside in folders.values() { (folder_rows(report, inside, depth)) }
        @for entry in files { (file_row(report, entry, depth)) }
    }
}

/// The row of the folder that holds these entries, and the rows below it.
fn folder_rows(report: &Report<'_>, entries: &[Entry<'_>], depth: usize) -> Markup {
    // A folder that holds only a folder gets no row of its own.
    let folder = common_folder(entries.iter().map(|entry| entry.path));
    let totals = entries.iter().map(|entry| entry.file.totals()).sum();
    let below: Vec<_> = entries
        .iter()
        .map(|entry| Entry {
            path: &entry.path[folder.len()..],
            file: entry.file,
        })
        .collect();
    html! {
        tr.folder data-depth=(depth) {
            td style={ "--depth:" (depth) } {
                button type="button" aria-expanded="true" { (one_line(folder)) }
            }
            (figure_cells(report, totals))
        }
        (rows(report, &below, depth + 1))
    }
}

fn file_row(report: &Report<'_>, Entry { path, file }: Entry<'_>, depth: usize) -> Markup {
    let folders_above = &file.key[..file.key.len() - path.len()];
    let totals = file.totals();
    let unmeasured = file.unmeasured_lines();
    let is_incomplete = totals.lines.missed() > 0 || unmeasured > 0;
    html! {
        tr data-depth=(depth)
            data-text=(one_line(file.key))
            data-changed[file.has_changes()]
            data-incomplete[is_incomplete]
        {
            td style={ "--depth:" (depth) } {
                a href={ "files/" (page_name(file.key)) } {
                    span.above { (one_line(folders_above)) }
                    (one_line(path))
                }
                @if let Some(compared) = file.compared { (baseline_tags(compared, totals)) }
                @if unmeasured > 0 {
                    " " span.tag { (counted(unmeasured, "line")) " not measured" }
                }
            }
            (figure_cells(report, totals))
        }
    }
}

/// What became of a file since the baseline.
fn baseline_tags(compared: &FileComparison, now: Totals) -> Markup {
    let lost = compared.surely_lost().count();
    let gained = compared.gained.len();
    html! {
        " " span.tag {
            (compared.drift(now.lines))
            @if compared.before.is_some() { " points" }
            @if let Some(old) = &compared.old_key { ", was " (one_line(old)) }
        }
        @if lost > 0 { " " span.tag.lost { (lost) " lost" } }
        @if gained > 0 { " " span.tag.gained { (gained) " gained" } }
    }
}

/// The cells after a row's name. The script sorts the rows by their `data-value`.
fn figure_cells(report: &Report<'_>, totals: Totals) -> Markup {
    let missed = totals.lines.missed();
    html! {
        td data-value=(missed) .dim[missed == 0] {
            @if totals.lines.total == 0 { "-" } @else { (missed) }
        }
        @for (column, figure) in figures(report, totals).into_iter().enumerate() {
            @let ratio = figure.ratio;
            td.minor[figure.is_minor]
                data-value=(sort_key(ratio))
                title={ (ratio.covered) " of " (ratio.total) }
            {
                @if column == 0 {
                    (bar(report, ratio))
                    span.figure { (ratio.or_dash()) }
                } @else {
                    (ratio.or_dash())
                }
            }
        }
    }
}

fn sort_key(ratio: Ratio) -> f64 {
    if ratio.total == 0 {
        EMPTY_SORT_KEY
    } else {
        ratio.rate()
    }
}

/// The longest folder that all the paths are in, with its last slash.
fn common_folder<'a>(mut paths: impl Iterator<Item = &'a str>) -> &'a str {
    let first = paths.next().unwrap_or_default();
    let mut common = first.as_bytes();
    for path in paths {
        let pairs = common.iter().zip(path.as_bytes());
        common = &common[..pairs.take_while(|(a, b)| a == b).count()];
    }
    match memrchr(b'/', common) {
        Some(slash) => &first[..=slash],
        None => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(paths: &[&str], expected: &str) {
        assert_eq!(common_folder(paths.iter().copied()), expected);
    }

    #[test]
    fn folders_that_hold_only_a_folder_are_joined() {
        check(&["a/src/x.rs"], "a/src/");
        check(&["a/src/x.rs", "a/src/deep/y.rs"], "a/src/");
    }

    #[test]
    fn names_that_only_start_alike_are_different_folders() {
        check(&["a/src/x.rs", "a/src2/x.rs"], "a/");
        check(&["a/é/x.rs", "a/è/x.rs"], "a/");
    }
}
