//! Reads Rust source text. Nothing here touches a file: text goes in, and values come out.
//!
//! Everything works on rustc's own tokens and their brackets, not on a full grammar. So syntax that
//! is newer than this release is no obstacle, the insides of macros are seen too, and nothing
//! recurses on the input's depth.
//!
//! Start from [`Source`], which names a token by its index. A new rule for what coverage leaves out
//! goes in `attributes.rs` for an attribute, `markers.rs` for a comment, or `exclusions.rs` for a
//! macro.

mod assertions;
mod attributes;
mod braces;
mod c_family;
mod cfg_macro;
mod conditions;
mod configuration;
mod doctests;
mod excluded;
mod exclusions;
mod forks;
mod functions;
mod highlight;
mod jumps;
mod line_index;
mod macro_uses;
mod macros;
mod markers;
mod modules;
mod nodes;
mod outline;
mod predicate;
mod ranges;
mod span;
mod tokens;
mod wrapped;

pub(crate) use assertions::{Assertions, SiteKind};
pub(crate) use c_family::{is_c_family, is_c_unit};
pub(crate) use conditions::Nesting;
pub(crate) use configuration::{Configuration, FeatureChange, Truth};
pub(crate) use doctests::has_doctests;
pub(crate) use excluded::{Cause, Excluder};
pub(crate) use exclusions::Exclusions;
pub(crate) use forks::{ForkSearch, Forker, ForkerKind, ForkingCall};
pub(crate) use functions::Functions;
pub(crate) use highlight::highlight;
pub(crate) use jumps::Jump;
pub(crate) use macro_uses::{MacroUse, MacroUser};
pub(crate) use macros::MacroCall;
pub(crate) use modules::declared_files;
pub(crate) use outline::{Outline, Piece, PieceKind};
pub(crate) use predicate::{CfgOption, Predicate};
pub(crate) use span::{LINE_LIMIT, Position, Span};
pub(crate) use tokens::{Kind, Source};
pub(crate) use wrapped::{
    WhichFunctions, WrappedFunction, may_have_wrapped_functions, wrapped_functions,
};
