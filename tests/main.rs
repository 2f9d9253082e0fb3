//! The two commands, run on real crates.

#![cfg(target_os = "linux")]

mod support;

mod affected;
mod browser;
mod building;
mod changed_lines;
mod counting;
mod effects;
mod exclusions;
mod gates;
mod guards;
mod harness;
mod help;
mod inline;
mod limits;
mod merging;
mod outputs;
mod per_test;
mod pruning;
mod released;
mod runners;
mod snapshots;
mod survival;
mod terminal;
mod watching;
