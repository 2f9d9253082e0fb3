//! Compares `cargo cov --raw` with cargo-llvm-cov, line by line, on generated crates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::random_crate;
use crate::timing::{Bench, is_installed};

const DEFAULT_SEEDS: RangeInclusive<u64> = 1..=10;
const MAX_LINES_SHOWN: usize = 20;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    file: PathBuf,
    number: u32,
}

/// How often each counted line ran. A line has one count for each spelling of its file's path.
type Counts = BTreeMap<Line, Vec<u64>>;

/// Returns the seeds that an argument asks for: `differential`, `differential=7` or `differential=11-50`.
pub(crate) fn seeds_of(argument: &str) -> Option<RangeInclusive<u64>> {
    if argument == "differential" {
        return Some(DEFAULT_SEEDS);
    }
    let range = argument.strip_prefix("differential=")?;
    let parse = |seed: &str| seed.parse().expect("a seed is a number");
    let seeds = match range.split_once('-') {
        Some((first, last)) => parse(first)..=parse(last),
        None => parse(range)..=parse(range),
    };
    assert!(!seeds.is_empty(), "there is no seed in {range}");
    Some(seeds)
}

/// Compares the tools on the crate of each seed. A crate on which they differ stays behind.
pub(crate) fn all_agree(seeds: RangeInclusive<u64>, programs: &Path) -> bool {
    assert!(is_installed("llvm-cov"), "cargo-llvm-cov is not installed");
    println!("\nLine counts against cargo-llvm-cov's");
    let mut all_agree = true;
    for seed in seeds {
        let bench = Bench::new(tempfile::tempdir().unwrap().keep(), programs);
        match compare(&bench, seed) {
            Ok(summary) => {
                println!("pass seed {seed}: {summary}");
                fs::remove_dir_all(&bench.folder).unwrap();
            }
            Err(failure) => {
                println!("FAIL seed {seed}, in {}: {failure}", bench.folder.display());
                all_agree = false;
            }
        }
    }
    all_agree
}

/// Returns a summary if the tools agree, and otherwise what went wrong.
fn compare(bench: &Bench, seed: u64) -> Result<String, String> {
    let flags = random_crate::write(&bench.folder, seed);
    let ours = measure(bench, &format!("cargo-cov --raw --lcov {flags}"))?;
    let theirs = measure(bench, &format!("cargo llvm-cov --lcov {flags}"))?;

    let lines: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    let mut differences = Vec::new();
    for line in lines {
        let our_counts = ours.get(line).cloned().unwrap_or_default();
        let their_counts = theirs.get(line).cloned().unwrap_or_default();
        if !counts_agree(&our_counts, &their_counts) {
            let file = line.file.display();
            let number = line.number;
            differences.push(format!(
                "\n  {file}:{number}: ours {our_counts:?}, theirs {their_counts:?}"
            ));
        }
    }
    if differences.is_empty() {
        let missed = ours.values().filter(|&counts| counts == &[0]).count();
        return Ok(format!("{} lines, {missed} of them missed", ours.len()));
    }
    let count = differences.len();
    differences.truncate(MAX_LINES_SHOWN);
    Err(format!(
        "{count} lines differ with {flags}{}",
        differences.concat()
    ))
}

/// We list a file once, and llvm-cov once for each spelling of its path.
///
/// A line has the highest count of its regions, and in each spelling another region may have that. So our
/// count lies between their highest and their sum, which with one spelling means that it is equal.
fn counts_agree(ours: &[u64], theirs: &[u64]) -> bool {
    match (ours, theirs.iter().max()) {
        ([count], Some(&highest)) => (highest..=theirs.iter().sum()).contains(count),
        _ => false,
    }
}

/// Runs a command that prints lcov, and reads the counts.
fn measure(bench: &Bench, line: &str) -> Result<Counts, String> {
    let mut command = bench.command(line);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = command.output().unwrap();
    let counts = read_lcov(&String::from_utf8_lossy(&output.stdout), &bench.folder);
    if !output.status.success() || counts.is_empty() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(format!("`{line}` failed or counted nothing\n{stderr}"));
    }
    Ok(counts)
}

fn read_lcov(lcov: &str, folder: &Path) -> Counts {
    let mut counts = Counts::new();
    let mut file = PathBuf::new();
    for record in lcov.lines() {
        if let Some(path) = record.strip_prefix("SF:") {
            file = folder.join(path).canonicalize().unwrap();
        } else if let Some(fields) = record.strip_prefix("DA:")
            && let Some((number, count)) = fields.split_once(',')
        {
            let line = Line {
                file: file.clone(),
                number: number.parse().unwrap(),
            };
            counts.entry(line).or_default().push(count.parse().unwrap());
        }
    }
    counts
}
