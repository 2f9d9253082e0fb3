//! How a snapshot differs from its old value, as rows that are safe to draw.

mod grouping;
mod lines;
mod show;
mod visible;
mod words;

pub use grouping::Change;
#[cfg(any(test, fuzzing))]
pub(crate) use lines::rows;
pub use lines::{Line, Row};
pub use visible::visible;
