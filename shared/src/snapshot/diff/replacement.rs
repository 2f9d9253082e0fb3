//! One text that replaces another, wherever and however often that happens.

use std::fmt;

use super::visible::{visible, visible_with_blanks};

/// A text and what replaces it, both exactly. One of the two is empty for an addition or a removal.
///
/// It is displayed in full and in quotes, on one line that is safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Replacement {
    pub(super) old: String,
    pub(super) new: String,
    pub(super) place: Place,
}

/// Where a replacement applies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Place {
    /// It replaces a part of a line.
    Words,
    /// It replaces the whole indentation of a line, which stays in the same block.
    Indentation,
    /// It replaces lines that are indented like a neighbour. The texts leave that indentation out,
    /// so a field that is added at any depth is one replacement.
    Lines,
    /// It replaces lines after this one. For lines that move, the place is what matters.
    LinesAfter(String),
}

impl Replacement {
    /// The text that is replaced. Whole lines end in a line feed.
    pub fn old_text(&self) -> &str {
        &self.old
    }

    /// The text that replaces it. Whole lines end in a line feed.
    pub fn new_text(&self) -> &str {
        &self.new
    }
}

impl fmt::Display for Replacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let old = quoted(&self.old);
        let new = quoted(&self.new);
        match &self.place {
            Place::Indentation => write!(f, "indent {old} → {new}")?,
            _ if self.old.is_empty() => write!(f, "add {new}")?,
            _ if self.new.is_empty() => write!(f, "remove {old}")?,
            _ => write!(f, "{old} → {new}")?,
        }
        if let Place::LinesAfter(line) = &self.place {
            write!(f, " after {}", quoted(line))?;
        }
        Ok(())
    }
}

/// Puts a text in quotes, with `⏎` for a line feed. Blanks are spelled out if it is a single word
/// or has nothing else, as they may be all that tells it from another.
fn quoted(text: &str) -> String {
    let mut lines = Vec::new();
    for line in text.split('\n') {
        if line.trim().is_empty() || !line.contains(' ') {
            lines.push(visible_with_blanks(line));
        } else {
            lines.push(visible(line));
        }
    }
    format!("\"{}\"", lines.join("⏎"))
}
