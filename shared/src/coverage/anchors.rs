//! Finds the lines that vary in any version of their file.

use std::collections::{BTreeSet, HashMap};

use super::file_report::FileReport;
use super::varying::{Anchor, VaryingLines};

impl VaryingLines {
    /// Remembers the wanted lines of a file.
    pub(crate) fn add_file(&mut self, file: &FileReport<'_>, is_wanted: impl Fn(u32) -> bool) {
        for (line, anchor) in anchors(file) {
            if is_wanted(line) {
                let anchors = self.by_file.entry(file.key.to_owned()).or_default();
                anchors.insert(anchor);
            }
        }
    }

    /// The numbers that the remembered lines have in this version of a file.
    pub(super) fn lines_in(&self, file: &FileReport<'_>) -> BTreeSet<u32> {
        let Some(known) = self.by_file.get(file.key) else {
            return BTreeSet::new();
        };
        let mut found = anchors(file);
        found.retain(|(_, anchor)| known.contains(anchor));
        found.into_iter().map(|(line, _)| line).collect()
    }
}

fn anchors(file: &FileReport<'_>) -> Vec<(u32, Anchor)> {
    let texts = Vec::from_iter(file.source.unwrap_or_default().lines());
    let mut anchors = Vec::new();
    for function in file.lines_by_function() {
        let mut repeats: HashMap<&str, u32> = HashMap::new();
        for &(line, _) in &function.lines {
            let Some(text) = texts.get(line.saturating_sub(1) as usize) else {
                continue;
            };
            let repeat = repeats.entry(text.trim()).or_default();
            let anchor = Anchor {
                function: function.name.clone(),
                text: text.trim().to_owned(),
                repeat: *repeat,
            };
            *repeat += 1;
            anchors.push((line, anchor));
        }
    }
    anchors
}
