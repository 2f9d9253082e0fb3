//! Each of our parsers, with what is done with its result, as a function of any bytes. `fuzz/run` drives these.

use std::path::PathBuf;

use crate::affected::Index;
use crate::coverage::{FileReport, FileRun, Report, Run, line_counts, parse_lcov, segments};
use crate::emit::{self, Format, Table};
use crate::llvm::{Binary, Profile};
use crate::snapshot::fuzz as snapshot;
use crate::source::{Assertions, Edit, Exclusions, Source, declared_files};

/// Gives `None` for input that is refused.
pub type Target = fn(&[u8]) -> Option<()>;

pub const TARGETS: [(&str, Target); 11] = [
    ("profile", profile),
    ("mapping", mapping),
    ("counter-table", counter_table),
    ("saved-run", saved_run),
    ("index", index),
    ("pending", snapshot::pending),
    ("journal", snapshot::journal),
    ("diff", snapshot::diff),
    ("source", source),
    ("lcov", lcov),
    ("http", crate::guard::fuzz_http),
];

/// A stored file with its checksum made right, or no change to it would get past that.
pub(crate) fn resealed(bytes: &[u8]) -> Option<Vec<u8>> {
    let (head, rest) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
    let value = rest.get(4..)?;
    Some([head, &crc32fast::hash(value).to_le_bytes(), value].concat())
}

/// Two texts in one input, apart at its first form feed.
pub(crate) fn two_texts(bytes: &[u8]) -> Option<(&str, &str)> {
    str::from_utf8(bytes).ok()?.split_once('\x0c')
}

fn profile(bytes: &[u8]) -> Option<()> {
    let profile = Profile::parse(bytes).ok()?;
    profile
        .records
        .iter()
        .for_each(|(_, range)| profile.counters(range.clone()).for_each(drop));
    Some(())
}

fn mapping(bytes: &[u8]) -> Option<()> {
    let binary = Binary::parse(bytes).ok()?;
    _ = (binary.build_id(), binary.symbols(|_, _| {}));
    let functions = binary.functions().ok()?;
    for record in &functions.records {
        let (_, mapping) = functions.decode(record).ok()?;
        let counts = mapping.evaluate(&[u64::MAX, 3, 0, 7, 1, 9, 2, 8]).ok()?;
        let regions = mapping
            .regions
            .iter()
            .zip(counts)
            .filter(|(span, _)| span.end.line < 1000);
        line_counts(&segments(
            regions.map(|(&span, count)| (span, count as u64)).collect(),
        ));
    }
    Some(())
}

fn counter_table(bytes: &[u8]) -> Option<()> {
    Binary::parse(bytes)
        .ok()?
        .counter_table(&|_| true)
        .ok()?
        .slots
        .first()
        .map(drop)
}

fn report(mut run: Run) -> Option<()> {
    run.add(run.clone()).ok()?;
    let exclusions = |file: &FileRun| {
        Exclusions::find(
            &Source::parse(file.source.as_deref().unwrap_or_default()),
            &[],
        )
    };
    let files = run.files.iter().filter_map(|(key, file)| {
        Some(FileReport {
            key,
            path: key.clone(),
            ..FileReport::new(file, &exclusions(file).ok()?)
        })
    });
    let report = Report {
        run: &run,
        files: files.collect(),
        diff_base: None,
    };
    let formats = [
        Format::Lcov,
        Format::Json,
        Format::Text,
        Format::Cobertura,
        Format::Codecov,
        Format::Markdown,
    ];
    emit::html(&report, None);
    formats
        .into_iter()
        .chain([Format::Table(Table { width: 80 })])
        .try_for_each(|format| format.write(&report, &mut std::io::sink()))
        .ok()
}

fn saved_run(bytes: &[u8]) -> Option<()> {
    report(Run::from_bytes(&resealed(bytes)?).ok()?)
}

fn index(bytes: &[u8]) -> Option<()> {
    let index = Index::from_bytes(&resealed(bytes)?).ok()?;
    index
        .files
        .iter()
        .for_each(|(path, file)| drop(index.line_tests(path, Some(&file.source))));
    Some(())
}

fn lcov(bytes: &[u8]) -> Option<()> {
    let sections = parse_lcov(&String::from_utf8_lossy(bytes)).ok()?;
    let files = sections.into_iter().map(|(name, imported)| {
        (
            name,
            FileRun {
                imported,
                ..FileRun::default()
            },
        )
    });
    report(Run {
        files: files.collect(),
        branches: true,
        ..Run::default()
    })
}

fn source(bytes: &[u8]) -> Option<()> {
    let [old, new] = <[&str; 2]>::from(two_texts(bytes)?).map(Source::parse);
    _ = (
        Exclusions::find(&old, &["unreachable".to_owned()]),
        declared_files(&old, "a"),
        crate::source::highlight(&old),
    );
    let assertions = Assertions::find(&old, true, &[]);
    let edit = Edit::between(&old, &new)?;
    assertions
        .sites
        .iter()
        .for_each(|site| _ = edit.moved(site.function));
    edit.moves_constants();
    Some(())
}

/// The files that every target starts from. Each takes up those that it can read.
pub fn seeds() -> Vec<PathBuf> {
    let top = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    ["fixtures/llvm", "fixtures/released/1", "fuzz/seeds"]
        .iter()
        .flat_map(|folder| crate::system::files::entries(&top.join(folder)))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn no_parser_panics_on_a_damaged_seed() {
        let seeds: Vec<_> = seeds()
            .iter()
            .filter_map(|path| std::fs::read(path).ok())
            .collect();
        for (name, target) in TARGETS {
            let own: Vec<_> = seeds
                .iter()
                .filter(|seed| target(seed).is_some())
                .cloned()
                .collect();
            assert!(!own.is_empty(), "no seed is read by {name}");
            let byte = prop_oneof![Just(0), Just(0x7f), Just(b'"'), Just(b'}'), any::<u8>()];
            let damage =
                prop::collection::vec((any::<Index>(), prop::option::weighted(0.8, byte)), 1..4);
            let outcome = TestRunner::new(crate::system::testing::seeded(200)).run(
                &(select(own), damage),
                |(mut bytes, damage)| {
                    for (place, byte) in damage {
                        let at = place.index(bytes.len());
                        bytes.splice(at..=at, byte);
                    }
                    target(&bytes);
                    Ok(())
                },
            );
            assert!(outcome.is_ok(), "{name}: {outcome:?}");
        }
    }

    #[test]
    fn source_nested_ten_thousand_deep_fits_the_stack() {
        for (open, close) in [
            ("(", ")"),
            ("mod a {", "}"),
            ("fn f() {", "}"),
            ("#[cfg(all(", "))]"),
            ("m!{", "}"),
        ] {
            let text = format!(
                "fn a() {{ {} {} }}",
                open.repeat(10_000),
                close.repeat(10_000)
            );
            assert_eq!(source(format!("{text}\x0c{text}").as_bytes()), Some(()));
        }
    }
}
