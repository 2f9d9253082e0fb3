//! The readers of the event stream, with one file for each format.
//!
//! To add a format, implement `Render` in a new file and give it a variant of [`Format`].

mod console;
mod evidence;
mod format;
mod json;
mod junit;
mod render;
mod reporter;
#[cfg(test)]
mod samples;
mod tap;

pub use format::Format;
pub use reporter::Reporter;
pub(crate) use reporter::Silent;
