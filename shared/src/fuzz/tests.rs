//! A short, repeatable round of fuzzing that runs with the other unit tests.

use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use super::source::source;
use super::targets::{TARGETS, seeds};
use crate::system::testing::seeded;

const CASES_PER_TARGET: u32 = 200;

/// A change to one byte of a seed.
#[derive(Clone, Debug)]
struct Damage {
    place: Index,
    /// Without a replacement, the byte is removed.
    replacement: Option<u8>,
}

/// From one to three changes, which favour the bytes that mean something to a parser.
fn damages() -> impl Strategy<Value = Vec<Damage>> {
    let byte = prop_oneof![Just(0), Just(0x7f), Just(b'"'), Just(b'}'), any::<u8>()];
    let damage = (any::<Index>(), prop::option::weighted(0.8, byte))
        .prop_map(|(place, replacement)| Damage { place, replacement });
    prop::collection::vec(damage, 1..4)
}

fn damaged(mut bytes: Vec<u8>, damages: Vec<Damage>) -> Vec<u8> {
    for Damage { place, replacement } in damages {
        let at = place.index(bytes.len());
        bytes.splice(at..=at, replacement);
    }
    bytes
}

#[test]
fn no_parser_panics_on_a_damaged_seed() {
    let seeds: Vec<_> = seeds()
        .iter()
        .filter_map(|path| fs::read(path).ok())
        .collect();
    for (name, target) in TARGETS {
        let readable: Vec<_> = seeds
            .iter()
            .filter(|seed| target(seed).is_some())
            .cloned()
            .collect();
        assert!(!readable.is_empty(), "no seed is read by {name}");
        let mut runner = TestRunner::new(seeded(CASES_PER_TARGET));
        let outcome = runner.run(&(select(readable), damages()), |(seed, damages)| {
            target(&damaged(seed, damages));
            Ok(())
        });
        assert!(outcome.is_ok(), "{name}: {outcome:?}");
    }
}

#[test]
fn source_nested_ten_thousand_deep_fits_the_stack() {
    const DEPTH: usize = 10_000;
    for (open, close) in [
        ("(", ")"),
        ("mod a {", "}"),
        ("fn f() {", "}"),
        ("#[cfg(all(", "))]"),
        ("m!{", "}"),
    ] {
        let opens = open.repeat(DEPTH);
        let closes = close.repeat(DEPTH);
        let text = format!("fn a() {{ {opens} {closes} }}");
        assert_eq!(source(format!("{text}\x0c{text}").as_bytes()), Some(()));
    }
}
