//! How the reports for people name the bodies that could not be measured.

use crate::coverage::FileReport;

/// What stands in place of the count of such a line.
pub(super) const MARK: &str = "?";

/// One sentence for each such body of a file, as in `a.rs:3-9 not measured: the body of get`.
pub(super) fn notes(file: &FileReport<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    for body in &file.uncounted {
        let lines = match body.lines[..] {
            [first, .., last] => format!("{first}-{last}"),
            _ => body.lines[0].to_string(),
        };
        let place = format!("{}:{lines}", file.path);
        notes.push(format!("{place} not measured: the body of {}", body.name));
    }
    notes
}
