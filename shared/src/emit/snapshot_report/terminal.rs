//! The report for a terminal.

use rayon::prelude::*;

use super::report::{Section, SnapshotReport, remark};
use crate::system::style::{BOLD, DIM};
use crate::system::text::one_line;

impl SnapshotReport<'_> {
    /// Returns one diff for each change and the names of the others that have it, with colours.
    pub fn text(&self) -> String {
        let mut text: String = self.sections.par_iter().map(section_text).collect();
        let headline = self.headline_with_base();
        text += &format!("{BOLD}{}{BOLD:#}\n", one_line(&headline));
        for note in &self.notes {
            text += &format!("{}\n", one_line(note));
        }
        text
    }
}

fn section_text(section: &Section<'_>) -> String {
    let title = one_line(section.way.title());
    let mut text = format!("{BOLD}── {}: {title}{BOLD:#}\n", section.count());
    if !section.is_alike() {
        for snapshot in &section.snapshots {
            text += &snapshot.unified();
            text.push('\n');
        }
        return text;
    }
    text += &section.snapshots[0].unified();
    for snapshot in &section.snapshots[1..] {
        text += &format!("{DIM}also{DIM:#} {}", one_line(&snapshot.label));
        if let Some(remark) = remark(snapshot) {
            text += &format!(" {DIM}({}){DIM:#}", one_line(&remark));
        }
        text.push('\n');
    }
    text + "\n"
}
