//! Each of our parsers, with what is done with its result, as a function of any bytes.
//!
//! `fuzz/run` drives these targets. They look for panics and hangs, so they discard their results.

mod coverage;
mod input;
mod llvm;
mod snapshot;
mod source;
mod targets;
#[cfg(test)]
mod tests;

pub use targets::{TARGETS, Target, seeds};
