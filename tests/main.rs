//! End-to-end tests, which run the two commands on real crates.
//!
//! Each test checks one behaviour in a project of its own. Where several tests only read the result of one expensive
//! run, a `LazyLock` holds that run, and the first test to ask for it does the work.

#![cfg(target_os = "linux")]

mod native_code;
mod support;

mod affected;
mod audit;
mod baseline;
mod browser;
mod building;
mod cargo_settings;
mod changed_lines;
mod counting;
mod deciding;
// These run shell scripts.
#[cfg(unix)]
mod delivery;
mod effects;
mod exclusions;
mod explaining;
mod forks;
mod gates;
mod guards;
mod harness;
mod help;
mod inline;
mod layers;
mod limits;
mod links;
mod lost_profiles;
mod measure_keys;
mod merging;
mod next;
mod nextest;
mod nextest_archives;
mod outputs;
mod partial_runs;
mod peer_flags;
mod peer_runs;
mod per_test;
mod pruning;
mod random_edits;
mod released;
mod reporters;
mod runners;
mod set_up;
mod shells;
mod snapshots;
mod stale_runs;
mod stopping;
mod survival;
mod terminal;
mod unmeasured;
mod watching;
mod wider_scope;
mod wrapped_bodies;
