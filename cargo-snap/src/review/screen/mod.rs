//! Draws the review. `layout` divides the screen, and each part of it has a file of its own.

mod assertion;
mod bars;
mod detail;
mod diff_lines;
mod facts;
mod layout;
mod list;
mod popups;
mod replacements;
mod scrolling;
mod text;
mod theme;
mod wrap;

pub(super) use layout::Screen;
pub(super) use theme::Theme;
