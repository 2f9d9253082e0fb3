//! From clang's binaries and profiles to a report. The figures are those that llvm-cov gives.

use super::catalog::Catalog;
use super::counter_sums::CounterSums;
use crate::coverage::{FileReport, FileRun, Run};
use crate::source::Exclusions;
use crate::system::paths::file_name;
use crate::system::testing::{fixture, stated_counts};

const SAMPLES: [&str; 2] = ["v10-macros", "v11-macros"];

/// What a sample ran, after it has been saved and read again.
fn saved_run_of(name: &str) -> Run {
    let mut catalog = Catalog::default();
    catalog
        .load(&[fixture(&format!("llvm/{name}.elf"))])
        .unwrap();
    let folder = tempfile::tempdir().unwrap();
    let profile = fixture(&format!("llvm/{name}.profraw"));
    std::fs::copy(profile, folder.path().join("only.profraw")).unwrap();
    let sums = CounterSums::read(folder.path()).unwrap();

    let mut bodies = catalog.bodies();
    for (id, counts) in catalog.evaluate(&sums, &bodies).unwrap() {
        bodies[id].add(&counts);
    }
    let mut run = Run::default();
    for file in bodies.files {
        let key = file_name(&file.path);
        let counted = FileRun {
            source: std::fs::read_to_string(fixture("llvm").join(key)).ok(),
            bodies: file.bodies,
            ..FileRun::default()
        };
        run.files.insert(key.to_owned(), counted);
    }
    Run::from_bytes(&run.to_bytes()).unwrap()
}

fn report<'a>(run: &'a Run, key: &'a str) -> FileReport<'a> {
    FileReport::new(key, &run.files[key], &Exclusions::default())
}

#[test]
fn code_and_the_definitions_of_macros_have_their_stated_counts() {
    for name in SAMPLES {
        let run = saved_run_of(name);
        for key in ["macros.c", "macros.h"] {
            let file = report(&run, key);
            for (line, count) in stated_counts(file.source.unwrap()) {
                assert_eq!(file.count(line), Some(count), "{name}: {key}:{line}");
            }
        }
    }
}

#[test]
fn comments_skipped_code_and_unused_macros_have_no_count() {
    let run = saved_run_of("v10-macros");
    let counted = |key| -> Vec<u32> { report(&run, key).lines.iter().map(|it| it.0).collect() };
    assert_eq!(counted("macros.c")[..8], [4, 5, 6, 7, 9, 10, 15, 16]);
    assert_eq!(counted("macros.h"), [1, 2, 5, 6, 7]);
}

#[test]
fn a_macro_is_no_function() {
    let run = saved_run_of("v10-macros");
    let names = |key| -> Vec<String> {
        let functions = report(&run, key).functions;
        functions.into_iter().map(|it| it.name).collect()
    };
    assert_eq!(names("macros.c"), ["classify", "is_wanted", "main"]);
    assert_eq!(names("macros.h"), ["unused"]);
}

#[test]
fn a_branch_counts_at_each_use_of_its_macro_and_only_in_the_ways_that_it_can_go() {
    let run = saved_run_of("v10-macros");
    let file = report(&run, "macros.c");
    assert_eq!(file.branch_arms_on(10).fraction(), "3/4");
    // `while (0)` is never true.
    assert_eq!(file.branch_arms_on(15).fraction(), "2/3");
    assert_eq!(file.totals().branches.fraction(), "18/23");
}

#[test]
fn mcdc_finds_the_conditions_that_changed_an_outcome_on_their_own() {
    for name in SAMPLES {
        let run = saved_run_of(name);
        let mut found = Vec::new();
        for decision in report(&run, "macros.c").decisions() {
            let conditions = decision.conditions.iter().map(|it| it.is_independent);
            found.push((decision.span.start.line, Vec::from_iter(conditions)));
        }
        let expected = [
            (16, vec![true, false, true]),
            (27, vec![true, false, false]),
        ];
        assert_eq!(found, expected, "{name}");
    }
}
