//! What each test ran, and which tests a change can affect.

mod index;

pub(crate) use index::{COMPILER, Hit, IndexedFile, IndexedTest, State};
pub use index::{Index, Who};
