//! The full-screen review of pending snapshots.
//!
//! `terminal` runs the event loop. It passes each key to `keys`, which changes the `state`, and
//! `screen` then draws that state.

mod approvals;
mod editor;
mod items;
mod keys;
mod screen;
mod state;
mod terminal;
#[cfg(test)]
mod tests;

pub(crate) use terminal::{has_terminal, require_terminal, run};
