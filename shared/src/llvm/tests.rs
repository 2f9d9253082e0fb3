//! The readers on real binaries and profiles of each version.

use super::*;
use crate::source::Span;
use crate::system::testing::{fixture, stated_counts};

const SAMPLES: [&str; 6] = ["v9", "v10", "v10-counters", "v11", "v11-counters", "macos"];

fn sample(name: &str, extension: &str) -> Vec<u8> {
    std::fs::read(fixture(&format!("llvm/{name}.{extension}"))).unwrap()
}

fn program(name: &str) -> Vec<u8> {
    match name {
        "macos" | "macos-crowded" => sample(name, "macho"),
        _ => sample(name, "elf"),
    }
}

/// The text of a sample's source, and each of its regions with its count.
fn counted_regions(name: &str) -> (String, Vec<(Span, i64)>) {
    let bytes = program(name);
    let raw = sample(name, "profraw");
    let binary = Binary::parse(&bytes).unwrap();
    let profile = Profile::parse(&raw).unwrap();
    let mut owners = profile.records.clone();
    for slots in binary.counter_table(&|_| false).unwrap().slots {
        owners.push((slots.key, slots.range));
    }

    let functions = binary.functions().unwrap();
    let mut source = String::new();
    let mut regions = Vec::new();
    for record in &functions.records {
        let (path, mapping) = functions.decode(record).unwrap();
        source = std::fs::read_to_string(fixture("llvm").join(path)).unwrap();
        if let Some((_, range)) = owners.iter().find(|(key, _)| *key == record.key) {
            let counters: Vec<u64> = profile.counters(range.clone()).collect();
            let counts = mapping.evaluate(&counters).unwrap();
            regions.extend(mapping.regions.iter().copied().zip(counts));
        }
    }
    (source, regions)
}

/// The highest count among the regions that start on a line, or else that of the innermost region
/// around it.
fn count_on(line: u32, regions: &[(Span, i64)]) -> Option<i64> {
    let starting = regions.iter().filter(|(span, _)| span.start.line == line);
    starting.map(|&(_, count)| count).max().or_else(|| {
        let around = regions
            .iter()
            .filter(|(span, _)| span.lines().contains(&line));
        let (_, count) = around.max_by_key(|(span, _)| span.start)?;
        Some(*count)
    })
}

#[test]
fn every_version_gives_the_counts_that_the_source_states() {
    for name in SAMPLES {
        let (source, regions) = counted_regions(name);
        let stated = stated_counts(&source);
        assert!(stated.len() > 2, "{name}");
        for (line, count) in stated {
            assert_eq!(
                count_on(line, &regions),
                Some(count as i64),
                "{name}:{line}"
            );
        }
    }
}

#[test]
fn a_profile_has_the_build_id_of_its_binary() {
    for name in SAMPLES {
        let of_binary = Binary::parse(&program(name)).unwrap().build_id();
        let of_profile = Profile::parse(&sample(name, "profraw")).unwrap().build_id;
        assert!(of_binary.is_some(), "{name}");
        assert_eq!(of_binary, of_profile, "{name}");
    }
}

#[test]
fn only_a_profile_of_counters_alone_has_no_records() {
    for name in SAMPLES {
        let records = Profile::parse(&sample(name, "profraw")).unwrap().records;
        assert_eq!(records.is_empty(), name.ends_with("counters"), "{name}");
    }
}

#[test]
fn a_version_that_is_not_known_is_refused_by_its_number() {
    for version in [8, 12] {
        let mut raw = sample("v11", "profraw");
        raw[8] = version;
        let expected = Malformed::ProfileVersion(version.into());
        assert_eq!(Profile::parse(&raw).err(), Some(expected));
    }
}

#[test]
fn a_profile_cut_short_within_its_counters_is_refused() {
    let raw = sample("v10-counters", "profraw");
    for size in 0..raw.len() {
        assert!(Profile::parse(&raw[..size]).is_err(), "{size}");
    }
}

#[test]
fn a_counter_that_belongs_to_no_function_is_an_error() {
    let mut elf = sample("v11-counters", "elf");
    let label = memchr::memmem::find(&elf, b"Num Counters").unwrap();
    elf[label] = b'n';
    let binary = Binary::parse(&elf).unwrap();
    let error = binary.counter_table(&|_| false).unwrap_err();
    assert!(matches!(error, Malformed::UnownedCounter { .. }), "{error}");
}

#[test]
fn a_mach_o_file_with_another_function_has_another_id() {
    let mut bytes = program("macos");
    let raw = sample("macos", "profraw");
    let profile = Profile::parse(&raw).unwrap();
    let (key, _) = profile.records[0];
    // The section of records comes before the mapping.
    let hash = memchr::memmem::find(&bytes, &key.hash.to_le_bytes()).unwrap();
    bytes[hash] ^= 1;
    assert_ne!(Binary::parse(&bytes).unwrap().build_id(), profile.build_id);
}

#[test]
fn a_mach_o_file_is_told_from_a_rebuilt_one_by_its_uuid() {
    let id = |name| Binary::parse(&program(name)).unwrap().linker_id().unwrap();
    assert_ne!(id("macos"), id("macos-crowded"));
}

#[test]
fn counters_are_crowded_where_a_mach_o_file_has_other_data_on_their_page() {
    let is_crowded = |name| {
        Binary::parse(&program(name))
            .unwrap()
            .has_crowded_counters()
    };
    assert!(is_crowded("macos-crowded"));
    assert!(!is_crowded("macos"));
    assert!(!is_crowded("v10"));
}
