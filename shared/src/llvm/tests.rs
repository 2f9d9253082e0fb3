use super::*;
use crate::coverage::{line_counts, segments};
use crate::system::testing::{fixture, stated_counts};

const SAMPLES: [&str; 5] = ["v9", "v10", "v10-counters", "v11", "v11-counters"];

fn sample(name: &str, extension: &str) -> Vec<u8> {
    std::fs::read(fixture(&format!("llvm/{name}.{extension}"))).unwrap()
}

#[test]
fn every_version_gives_the_counts_that_the_source_states() {
    for name in SAMPLES {
        let (elf, raw) = (sample(name, "elf"), sample(name, "profraw"));
        let (binary, profile) = (Binary::parse(&elf).unwrap(), Profile::parse(&raw).unwrap());
        assert!(
            binary.build_id().is_some() && binary.build_id() == profile.build_id,
            "{name}"
        );
        assert_eq!(
            profile.records.is_empty(),
            name.ends_with("counters"),
            "{name}"
        );
        let table = binary
            .counter_table(&|_| false)
            .unwrap()
            .slots
            .into_iter()
            .map(|slots| (slots.key, slots.range));
        let owners: Vec<_> = table.chain(profile.records.clone()).collect();
        let functions = binary.functions().unwrap();
        let (mut regions, mut source) = (Vec::new(), String::new());
        for record in &functions.records {
            let (path, mapping) = functions.decode(record).unwrap();
            source = std::fs::read_to_string(fixture("llvm").join(path)).unwrap();
            if let Some((_, range)) = owners.iter().find(|(key, _)| *key == record.key) {
                let counts = mapping
                    .evaluate(&profile.counters(range.clone()).collect::<Vec<_>>())
                    .unwrap();
                regions.extend(
                    mapping
                        .regions
                        .iter()
                        .zip(counts)
                        .map(|(&span, count)| (span, count as u64)),
                );
            }
        }
        let (lines, stated) = (line_counts(&segments(regions)), stated_counts(&source));
        assert!(
            stated.len() > 2 && stated.iter().all(|line| lines.contains(line)),
            "{name}: {lines:?}"
        );
    }
}

#[test]
fn a_version_that_is_not_known_is_refused_by_its_number() {
    for version in [8, 12] {
        let mut raw = sample("v11", "profraw");
        raw[8] = version;
        assert_eq!(
            Profile::parse(&raw).err(),
            Some(Malformed::ProfileVersion(version.into()))
        );
    }
}

#[test]
fn a_profile_cut_short_within_its_counters_is_refused() {
    let raw = sample("v10-counters", "profraw");
    assert!((0..raw.len()).all(|size| Profile::parse(&raw[..size]).is_err()));
}

#[test]
fn a_counter_that_belongs_to_no_function_is_an_error() {
    let mut elf = sample("v11-counters", "elf");
    let label = memchr::memmem::find(&elf, b"Num Counters").unwrap();
    elf[label] = b'n';
    let error = Binary::parse(&elf)
        .unwrap()
        .counter_table(&|_| false)
        .unwrap_err();
    assert!(
        error.to_string().contains("belongs to no function"),
        "{error}"
    );
}
