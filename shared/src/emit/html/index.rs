//! The first page: the totals, and the tree of files.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{bar, frame, measures, page_name, theme_button};
use crate::coverage::{FileReport, Report, Totals};
use crate::system::text::{counted, one_line};

/// Below this depth a path is shown in one piece.
const DEPTH_LIMIT: usize = 32;

pub(super) fn index(report: &Report<'_>) -> Markup {
    let totals = report.totals();
    let packages: Vec<_> = report.run.packages.iter().map(String::as_str).collect();
    let subject = if packages.len() > 3 {
        counted(packages.len(), "package")
    } else {
        packages.join(", ")
    };
    let files: Vec<_> = report
        .files
        .iter()
        .map(|file| (file.key.trim_start_matches('/'), file))
        .collect();
    let body = html! {
        main.index {
            header {
                h1 { "Coverage " span.dim { (subject) } }
                (theme_button())
            }
            section.cards {
                @for (title, share) in measures(report, totals) {
                    div.card {
                        h2 { (title) }
                        strong { (share.or_dash()) }
                        (bar(share))
                        span.dim { (share.covered) " of " (share.total) ", " (share.missed()) " missed" }
                    }
                }
            }
            nav.tools {
                input #filter type="search" placeholder="Filter files  ( / )" aria-label="Filter files";
                label { input #incomplete type="checkbox"; " Only with misses" }
                @if let Some(base) = &report.diff_base {
                    label { input #changed type="checkbox"; " Only changed since " code { (base) } }
                }
                label { input #flat type="checkbox"; " Flat list" }
            }
            table #tree {
                thead { tr {
                    th aria-sort="ascending" { button type="button" { "File" } }
                    th { button type="button" { "Missed" } }
                    @for (title, _) in measures(report, totals) { th { button type="button" { (title) } } }
                } }
                tbody { (rows(report, &files, 0)) }
            }
            p #nothing .dim hidden[!files.is_empty()] { "No file matches." }
        }
    };
    frame(&format!("Coverage {}", totals.lines), "", &body)
}

/// Each file comes with what is left of its path at this depth.
fn rows(report: &Report<'_>, files: &[(&str, &FileReport<'_>)], depth: usize) -> Markup {
    let mut folders: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    let mut leaves = Vec::new();
    for &(path, file) in files {
        match path.split_once('/').filter(|_| depth < DEPTH_LIMIT) {
            Some((folder, _)) => folders.entry(folder).or_default().push((path, file)),
            None => leaves.push((path, file)),
        }
    }
    html! {
        @for inside in folders.values() {
            @let folder = shared_folder(inside.iter().map(|&(path, _)| path));
            @let below: Vec<_> = inside.iter().map(|&(path, file)| (&path[folder.len()..], file)).collect();
            tr.folder data-depth=(depth) {
                td style={ "--depth:" (depth) } { button type="button" aria-expanded="true" { (one_line(folder)) } }
                (cells(report, Totals::of(inside.iter().map(|&(_, file)| file))))
            }
            (rows(report, &below, depth + 1))
        }
        @for (name, file) in leaves {
            tr data-depth=(depth) data-path=(one_line(file.key)) data-changed[!file.changed.is_empty()] {
                td style={ "--depth:" (depth) } {
                    a href={ "files/" (page_name(file)) } {
                        span.above { (one_line(&file.key[..file.key.len() - name.len()])) }
                        (one_line(name))
                    }
                }
                (cells(report, file.totals()))
            }
        }
    }
}

/// The longest folder that all paths are in, with its last slash. A folder that holds only a folder gets no row.
fn shared_folder<'a>(paths: impl Iterator<Item = &'a str>) -> &'a str {
    let folder = |path: &'a str, within: usize| {
        &path[..memchr::memrchr(b'/', &path.as_bytes()[..within]).map_or(0, |at| at + 1)]
    };
    let shared = |a: &'a str, b: &'a str| {
        folder(
            a,
            a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count(),
        )
    };
    paths
        .map(|path| folder(path, path.len()))
        .reduce(shared)
        .unwrap_or_default()
}

fn cells(report: &Report<'_>, totals: Totals) -> Markup {
    html! {
        td data-value=(totals.lines.missed()) .dim[totals.lines.missed() == 0] { (totals.lines.missed()) }
        @for (index, (_, share)) in measures(report, totals).into_iter().enumerate() {
            td data-value=(if share.total == 0 { 2.0 } else { share.rate() }) title={ (share.covered) " of " (share.total) } {
                @if index == 0 { (bar(share)) }
                span.figure { (share.or_dash()) }
            }
        }
    }
}
