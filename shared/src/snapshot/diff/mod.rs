//! How a snapshot differs from its old value, as rows that are safe to draw.

mod align;
mod comparison;
mod enclosing;
mod grouping;
mod lines;
mod replacement;
mod show;
mod visible;
mod words;

pub use comparison::Comparison;
pub use grouping::{Change, Overview, Shared};
#[cfg(any(test, fuzzing))]
pub(crate) use lines::rows;
pub use lines::{Line, Row};
pub use replacement::Replacement;
pub use visible::visible;
