//! Compares two lcov reports record by record, so that counts which vary by themselves can be set aside.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Names a line or a function in a way that holds when code moves.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    file: String,
    /// The text of the line, or the name of the function.
    text: String,
}

/// The records of a report. A place has several where lines of a file have the same text.
#[derive(Default)]
pub(crate) struct Counts(BTreeMap<Place, Vec<String>>);

impl Counts {
    /// Reads a report on the files that are now in `folder`.
    pub(crate) fn read(lcov: &str, folder: &Path) -> Self {
        let mut counts = Self::default();
        for section in lcov.split("SF:").skip(1) {
            let mut records = section.lines();
            let file = records.next().unwrap();
            let source = fs::read_to_string(folder.join(file)).unwrap();
            let lines = Vec::from_iter(source.lines());
            for record in records {
                if let Some(text) = subject_of(record, &lines) {
                    let file = file.to_owned();
                    let of_place = counts.0.entry(Place { file, text }).or_default();
                    of_place.push(record.to_owned());
                }
            }
        }
        counts
    }

    /// The places whose records differ, or that only one of the two has.
    pub(crate) fn differences(&self, other: &Self) -> BTreeSet<Place> {
        let places = self.0.keys().chain(other.0.keys());
        let differing = places.filter(|place| self.0.get(place) != other.0.get(place));
        differing.cloned().collect()
    }
}

/// What a record is about. It is `None` for the sums, which follow from the others.
fn subject_of(record: &str, lines: &[&str]) -> Option<String> {
    let (kind, fields) = record.split_once(':')?;
    let (first, rest) = fields.split_once(',')?;
    match kind {
        "FN" | "FNDA" => Some(rest.to_owned()),
        _ => {
            let number: usize = first.parse().unwrap();
            // A line such as `}` is told from the others by the one before it.
            Some(lines[number.saturating_sub(2)..number].join("\n"))
        }
    }
}
