//! The output formats. Each takes a report and gives text, and has a file of its own.
//!
//! To add a format, write its file with a `write` function, give it a variant of [`Format`] in
//! `format.rs`, and add its test to `tests.rs`. Its flag goes in cargo-cov.

// The formats.
mod badge;
mod cobertura;
mod codecov;
mod comment;
mod github;
mod html;
mod json;
mod lcov;
mod markdown;
mod table;
mod text;
mod uncounted;
mod unmeasured;

// The list of the formats, and what several of them share.
mod baseline;
mod changed;
mod detail;
mod explain;
mod format;
mod function_gaps;
mod grade;
mod line_notes;
mod markdown_text;
mod numbers;

// What the summary for a terminal can show in place of its rows.
mod next;
mod progress;
mod show;
mod view;

// The report on changed snapshots, in all its forms.
mod snapshot_report;

#[cfg(test)]
mod tests;

pub use format::Format;
pub use html::html;
pub use numbers::line_ranges;
pub use snapshot_report::SnapshotReport;
pub use table::Table;
pub use text::text_pages;
pub use view::View;
