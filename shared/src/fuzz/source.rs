//! The fuzz target for source text.

use super::input::two_texts;
use crate::source::{Assertions, Edit, Exclusions, Outline, Source, declared_files, highlight};

/// Runs every analysis on the first of two texts, and compares it with the second.
pub(super) fn source(bytes: &[u8]) -> Option<()> {
    let (old, new) = two_texts(bytes)?;
    let as_c = Source::parse_c(old);
    let _ = Exclusions::find(&as_c, &[]);
    highlight(&as_c);
    let old = Source::parse(old);
    let new = Source::parse(new);
    let _ = Exclusions::find(&old, &["unreachable".to_owned()]);
    declared_files(&old, "a");
    let outline = Outline::of(&old);
    for piece in &outline.pieces {
        outline.lines_of(piece);
    }
    highlight(&old);
    let assertions = Assertions::find(&old, true, &[]);
    let edit = Edit::between(&old, &new)?;
    for site in &assertions.sites {
        edit.moved(site.function);
    }
    edit.moves_constants();
    Some(())
}
