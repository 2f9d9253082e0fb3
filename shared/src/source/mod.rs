//! Rust text: text in, values out.
//!
//! Everything here works on rustc's own tokens and their brackets, not on a full grammar. So syntax that is newer
//! than this release is no obstacle, the insides of macros are seen too, and nothing recurses on the input's depth.

mod assertions;
mod attributes;
mod edits;
mod exclusions;
mod functions;
mod highlight;
mod modules;
mod nodes;
mod span;
mod tokens;

pub(crate) use assertions::Assertions;
pub(crate) use edits::Edit;
pub(crate) use exclusions::Exclusions;
pub(crate) use functions::Functions;
pub(crate) use highlight::highlight;
pub(crate) use modules::declared_files;
pub(crate) use nodes::MacroCall;
pub(crate) use span::{LINE_LIMIT, Position, Span};
pub(crate) use tokens::{Kind, Source};
