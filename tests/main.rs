//! End-to-end tests, which run the two commands on real crates.
//!
//! Each test checks one behaviour in a project of its own. Where several tests only read the result of one expensive
//! run, a `LazyLock` holds that run, and the first test to ask for it does the work.
//!
//! A test that needs what a system lacks is compiled only for the others: guards, effects, stacks and block counters
//! need Linux, and signals, `fork`, links and shells need Unix. One system is enough for the browser.

mod support;

mod affected;
#[cfg(target_os = "linux")]
mod affected_by_manifests;
#[cfg(target_os = "linux")]
mod affected_finely;
mod audit;
mod baseline;
#[cfg(target_os = "linux")]
mod browser;
mod building;
mod cargo_settings;
mod changed_lines;
mod counting;
mod deciding;
// These run shell scripts.
#[cfg(unix)]
mod delivery;
#[cfg(target_os = "linux")]
mod effects;
mod exclusions;
mod expect_test;
mod explaining;
#[cfg(unix)]
mod forks;
mod gates;
#[cfg(target_os = "linux")]
mod guards;
mod harness;
mod help;
mod inline;
mod layers;
mod limits;
#[cfg(unix)]
mod links;
mod lost_profiles;
mod measure_keys;
mod merging;
#[cfg(unix)]
mod native_code;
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
mod reviewing;
mod runners;
mod set_up;
mod shells;
#[cfg(target_os = "linux")]
mod snapbox;
mod snapshots;
mod snapshots_in_a_team;
mod stale_runs;
#[cfg(unix)]
mod stopping;
mod survival;
mod teams;
#[cfg(unix)]
mod terminal;
mod unmeasured;
mod watching;
mod wider_scope;
#[cfg(target_os = "linux")]
mod wrapped_bodies;
