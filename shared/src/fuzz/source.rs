//! The fuzz target for source text.

use super::input::two_texts;
use crate::source::{Assertions, Exclusions, Outline, Source, declared_files, highlight};

/// Runs every analysis on the first of two texts.
pub(super) fn source(bytes: &[u8]) -> Option<()> {
    let (text, _) = two_texts(bytes)?;
    let as_c = Source::parse_c(text);
    let _ = Exclusions::find(&as_c, &[]);
    highlight(&as_c);
    let source = Source::parse(text);
    let _ = Exclusions::find(&source, &["unreachable".to_owned()]);
    declared_files(&source, "a");
    let outline = Outline::of(&source);
    for piece in &outline.pieces {
        outline.lines_of(piece);
    }
    highlight(&source);
    Assertions::find(&source, true, &[]);
    Some(())
}
