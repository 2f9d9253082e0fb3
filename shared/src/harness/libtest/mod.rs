//! Picks libtest's JSON events out of whatever else a test binary prints.
//!
//! A test can print anything, even an event. So a verdict is believed only when libtest's log
//! file has it too. Libtest writes that file first, and tests do not write it at all.

mod decoder;
mod json;
mod log;

pub(super) use decoder::{Decoder, Item, Verdict};
pub(super) use json::{JSON_FLAGS, JsonEvent, unlock_json};
