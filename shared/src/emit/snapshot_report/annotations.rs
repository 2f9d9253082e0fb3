//! GitHub Actions' workflow commands, which show each snapshot at its assertion.

use std::path::Path;

use super::report::{Section, SnapshotReport};
use crate::emit::github::escape_property;
use crate::snapshot::{Difference, Snapshot};
use crate::system::paths;
use crate::system::text::one_line;

/// GitHub keeps no more annotations than this from a job.
const MAX_ANNOTATIONS: usize = 50;

impl SnapshotReport<'_> {
    /// Returns an annotation for each snapshot: an error for a mismatch, and a notice for a change
    /// since a base. One of each change comes first, as GitHub shows only the first few.
    pub fn annotations(&self, repository: &Path) -> String {
        let mut examples = Vec::new();
        let mut others = Vec::new();
        for section in &self.sections {
            examples.push((section, section.snapshots[0]));
            others.extend(section.snapshots[1..].iter().map(|&it| (section, it)));
        }
        examples
            .into_iter()
            .chain(others)
            .filter(|(_, snapshot)| snapshot.difference() != Difference::Deleted)
            .take(MAX_ANNOTATIONS)
            .map(|(section, snapshot)| self.annotation(section, snapshot, repository))
            .collect()
    }

    fn annotation(&self, section: &Section<'_>, snapshot: &Snapshot, repository: &Path) -> String {
        let (path, line) = match &snapshot.assertion {
            Some((path, line)) => (path, *line),
            None => (&snapshot.target, 1),
        };
        let path = escape_property(&paths::relative(path, repository));
        let (level, title) = match self.base {
            Some(_) => ("notice", "Snapshot changed"),
            None => ("error", "Snapshot does not match"),
        };
        let message = format!("{}: {}", snapshot.label, section.way.title());
        let message = one_line(&message).replace('%', "%25");
        format!("::{level} file={path},line={line},title={title}::{message}\n")
    }
}
