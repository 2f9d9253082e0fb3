//! Decides which lines a body without regions has, and what its counts will mean.

use std::collections::BTreeSet;

use super::blind_bodies::BlindBody;
use super::block_map::Level;
use crate::coverage::{Body, Counted};
use crate::source::Jump;

/// What the binaries say of one such body.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    /// The lines that blocks have code for.
    lines: BTreeSet<u32>,
    /// Those of them with code outside any closure.
    own_lines: BTreeSet<u32>,
    /// Whether some function without block counters has code for it.
    pub(super) has_uncounted_code: bool,
    pub(super) file_is_compiled: bool,
    /// Whether its file is in a binary that has block counters.
    pub(super) file_has_counters: bool,
}

impl Evidence {
    pub(super) fn add_line(&mut self, line: u32, level: Level) {
        self.lines.insert(line);
        if level == Level::Whole {
            self.own_lines.insert(line);
        }
    }

    pub(super) fn has_counted_code(&self) -> bool {
        !self.lines.is_empty()
    }

    /// The jumps that have no code, and that lie between two lines that have.
    pub(super) fn jumps(&self, blind: &BlindBody) -> Vec<Jump> {
        let function = &blind.function;
        let mut jumps = function.jumps.clone();
        jumps.retain(|jump| {
            !self.lines.contains(&jump.line)
                && self.own_lines.contains(&jump.condition)
                && self.own_lines.contains(&jump.after)
                && function.lines.iter().any(|it| it.start.line == jump.line)
        });
        jumps
    }

    /// Returns `None` for a function that may not have been compiled at all.
    pub(super) fn make_body(&self, blind: &BlindBody) -> Option<Body> {
        let function = &blind.function;
        let is_compiled = blind.has_signature || self.file_is_compiled && !function.is_conditional;
        let mut lines = function.lines.clone();
        let counted = if self.has_counted_code() {
            let mut known = self.lines.clone();
            known.extend(self.jumps(blind).iter().map(|jump| jump.line));
            lines.retain(|line| known.contains(&line.start.line));
            Counted::ByBlocks
        } else if self.has_uncounted_code {
            Counted::Not
        } else if !is_compiled {
            return None;
        } else if self.file_has_counters {
            Counted::NeverGenerated
        } else {
            Counted::Not
        };
        Some(Body::of_lines(&function.name, counted, lines))
    }
}
