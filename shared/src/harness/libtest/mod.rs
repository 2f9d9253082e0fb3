//! Tells what libtest says from whatever else a test binary prints.
//!
//! Libtest's JSON needs a variable that the tests would see too. So tests run with its stable
//! text (`progress`, `summary`) where that can be done, and with JSON (`events`) otherwise.
//!
//! A test can print anything, even a verdict. So a verdict is believed only when libtest's log
//! file has it too. Libtest writes that file first, and tests do not write it at all.

mod decoder;
mod events;
mod item;
mod json;
mod log;
mod marks;
mod progress;
mod summary;

pub(super) use decoder::{Decoder, LOG_WARNING};
pub(super) use item::{Item, Verdict};
pub(super) use json::{JSON_FLAGS, JsonEvent, is_unlocked, unlock_json};
pub(super) use progress::{Capture, Plan};
