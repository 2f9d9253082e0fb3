//! Checks `--affected` against a full run on real crates: after random edits, and after each of
//! their commits.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::affected_costs::check_choosing;
use crate::against_full_run::{Totals, record};
use crate::random_edit::Edit;
use crate::timing::Bench;

/// One edit in so many may compile before the check gives up.
const ATTEMPTS_PER_EDIT: usize = 20;

/// Reads an argument such as `edits=100:FOLDER`.
pub(crate) fn count_and_folder<'a>(argument: &'a str, part: &str) -> Option<(usize, &'a Path)> {
    let rest = argument.strip_prefix(part)?.strip_prefix('=')?;
    let (count, folder) = rest.split_once(':').expect("the form is COUNT:FOLDER");
    Some((count.parse().expect("a count is a number"), folder.as_ref()))
}

/// What one commit took.
struct Times {
    affected: Duration,
    plain_build: Duration,
    plain_tests: Duration,
}

/// Makes seeded random edits in a copy of a crate. It returns whether every run was right.
pub(crate) fn random_edits(bench: &Bench, original: &Path, count: usize) -> bool {
    println!("\nRandom edits of {}", original.display());
    let files = copy_sources(original, &bench.folder);
    record(bench);
    let mut totals = Totals::default();
    for seed in 1..=count * ATTEMPTS_PER_EDIT {
        let Some(edit) = Edit::random(&mut Rng::with_seed(seed as u64), &files) else {
            continue;
        };
        // So each run sees one edit taken back, and another made.
        fs::write(&edit.path, &edit.after).unwrap();
        let path = edit.path.strip_prefix(&bench.folder).unwrap().display();
        totals.compare(bench, &format!("seed {seed}, {} in {path}", edit.kind));
        fs::write(&edit.path, &edit.before).unwrap();
        if totals.steps == count {
            break;
        }
    }
    totals.print();
    totals.wrong == 0 && totals.steps == count
}

/// Replays the last commits of a repository in a clone. It returns whether every run was right.
pub(crate) fn replay(bench: &Bench, repository: &Path, count: usize) -> bool {
    println!("\nThe last commits of {}", repository.display());
    fs::create_dir_all(&bench.folder).unwrap();
    let mut clone = bench.command("git clone --quiet");
    let repository = fs::canonicalize(repository).unwrap();
    assert!(clone.arg(repository).arg(".").status().unwrap().success());
    let list = format!(
        "git rev-list --first-parent --reverse -n {} HEAD",
        count + 1
    );
    let commits = bench.command(&list).stdout(Stdio::piped()).output();
    let commits = String::from_utf8(commits.unwrap().stdout).unwrap();

    let mut totals = Totals::default();
    let mut times = Vec::new();
    for (number, commit) in commits.lines().enumerate() {
        bench.prepare(&format!("git checkout --quiet --force {commit}"), 0);
        let plain_build = time_of(bench, "cargo test --workspace --tests --no-run");
        let plain_tests = time_of(bench, "cargo test --workspace --tests --no-fail-fast");
        if number == 0 {
            record(bench);
        } else if let Some(affected) = totals.compare(bench, &commit[..10]) {
            let plain = format!("{plain_build:.1?} to build and {plain_tests:.1?} to test");
            println!("     {affected:.1?}, and `cargo test` took {plain}");
            times.push(Times {
                affected,
                plain_build,
                plain_tests,
            });
        }
    }
    totals.print();
    print_times("commits", &times);
    times.retain(|it| it.plain_tests > it.plain_build);
    print_times("commits whose tests take longer than their build", &times);
    // From the last commit to the one before it, and to the first.
    let commits = Vec::from_iter(commits.lines());
    if let [first, .., before_last, _] = commits[..] {
        check_choosing(bench, before_last);
        check_choosing(bench, first);
    }
    totals.wrong == 0 && totals.steps > 0
}

/// The tests of a commit may fail.
fn time_of(bench: &Bench, line: &str) -> Duration {
    let began = Instant::now();
    bench.command(line).status().unwrap();
    began.elapsed()
}

fn print_times(what: &str, times: &[Times]) {
    let plain = |it: &Times| it.plain_build + it.plain_tests;
    let ours: Duration = times.iter().map(|it| it.affected).sum();
    let theirs: Duration = times.iter().map(plain).sum();
    let sooner = times.iter().filter(|it| it.affected < plain(it)).count();
    println!(
        "{} {what}: {ours:.1?}, against {theirs:.1?} for `cargo test`, and sooner at {sooner}",
        times.len()
    );
}

/// Copies a crate without its builds and its history, and returns the copies.
fn copy_sources(from: &Path, to: &Path) -> Vec<std::path::PathBuf> {
    let walk = walkdir::WalkDir::new(from).sort_by_file_name().into_iter();
    let mut copies = Vec::new();
    for entry in walk.filter_entry(|it| it.file_name() != "target" && it.file_name() != ".git") {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            let copy = to.join(entry.path().strip_prefix(from).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(entry.path(), &copy).unwrap();
            copies.push(copy);
        }
    }
    copies
}
