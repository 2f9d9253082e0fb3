//! The report as one page, which runs no script and loads nothing.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use super::image::image_address;
use super::report::{CONTEXT_LINES, Section, SnapshotReport, Way, clipped, remark};
use crate::snapshot::Snapshot;
use crate::snapshot::diff::{Line, Row};
use crate::system::text::{one_line, printable};

const STYLE: &str = concat!(include_str!("../palette.css"), include_str!("page.css"));
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const MAX_EXPRESSION_CHARS: usize = 300;

impl SnapshotReport<'_> {
    /// Returns a whole page with every diff, and with pictures side by side.
    pub fn html(&self) -> String {
        let headline = self.headline_with_base();
        let sections: String = self
            .sections
            .par_iter()
            .enumerate()
            .map(|(index, section)| section_markup(index, section).into_string())
            .collect();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (one_line(&headline)) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    h1 { (one_line(&headline)) }
                    @for note in &self.notes {
                        p.note { (one_line(note)) }
                    }
                    (self.overview())
                    (PreEscaped(sections))
                }
            }
        };
        page.into_string()
    }

    fn overview(&self) -> Markup {
        html! {
            @if !self.common.is_empty() {
                h2 { "The most common replacements" }
                ul {
                    @for (replacement, count) in &self.common {
                        li { code { (replacement) } " in " (count) " snapshots" }
                    }
                }
            }
            @if self.sections.len() > 1 {
                nav {
                    @for (index, section) in self.sections.iter().enumerate() {
                        a href={ "#change-" (index + 1) } { (title(section)) }
                    }
                }
            }
        }
    }
}

fn title(section: &Section<'_>) -> Markup {
    html! {
        (section.count()) ": "
        @if let Way::Alike(change) = &section.way {
            code { (change) }
        } @else {
            (section.way.title())
        }
    }
}

fn section_markup(index: usize, section: &Section<'_>) -> Markup {
    let rest = &section.snapshots[1..];
    let folded: String = rest
        .par_iter()
        .map(|snapshot| snapshot_markup(snapshot).into_string())
        .collect();
    html! {
        section id={ "change-" (index + 1) } {
            h2 { (title(section)) }
            (snapshot_markup(section.snapshots[0]))
            @if !rest.is_empty() {
                details {
                    summary { (rest.len()) " more" }
                    (PreEscaped(folded))
                }
            }
        }
    }
}

fn snapshot_markup(snapshot: &Snapshot) -> Markup {
    let images = [
        ("Old", snapshot.old.as_ref().and_then(image_address)),
        ("New", image_address(&snapshot.new)),
    ];
    let about = remark(snapshot).or_else(|| snapshot.description.clone());
    html! {
        article {
            header {
                h3 { (one_line(&snapshot.label)) }
                @if let Some(expression) = &snapshot.expression {
                    code { (printable(&clipped(expression, MAX_EXPRESSION_CHARS))) }
                }
                @if let Some(about) = &about {
                    p { (printable(about)) }
                }
            }
            @if images.iter().any(|(_, address)| address.is_some()) {
                div.images {
                    @for (caption, address) in &images {
                        @if let Some(address) = address {
                            figure { figcaption { (caption) } img src=(address) alt=(caption); }
                        }
                    }
                }
            }
            @if snapshot.old.as_ref() != Some(&snapshot.new) {
                table {
                    @for row in &snapshot.rows(CONTEXT_LINES) { (row_markup(row)) }
                }
            }
        }
    }
}

fn row_markup(row: &Row) -> Markup {
    match row {
        Row::Same(_, line) => line_markup("same", "", line),
        Row::Skipped(count) => html! {
            tr.skipped { th {} th { "…" } td { (count) " unchanged lines" } }
        },
        Row::Changed { old, new } => html! {
            @for line in old { (line_markup("old", "−", line)) }
            @for line in new { (line_markup("new", "+", line)) }
        },
    }
}

fn line_markup(class: &str, sign: &str, line: &Line) -> Markup {
    html! {
        tr class=(class) {
            th { (line.number) }
            th { (sign) }
            td {
                @for (is_changed, piece) in &line.pieces {
                    @if *is_changed { mark { (piece) } } @else { (piece) }
                }
            }
        }
    }
}
