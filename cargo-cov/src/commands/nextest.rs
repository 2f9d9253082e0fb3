//! `cargo cov nextest` measures `cargo nextest run`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::bail;
use clap::{Arg, Args, Command};
use covsnap::{CargoOptions, CoverageRunner, Host, MeasureDefaults, MeasureOptions, Workspace};
use covsnap_cli::{CargoArgs, Console, Exit};

use super::report::report_last_run;
use crate::args::{MeasureArgs, SkipArgs};
use crate::reporting::Reporting;

/// Cargo has flags of these names too, but here they belong to nextest.
const NEXTEST_FLAGS: [&str; 3] = ["profile", "jobs", "j"];

/// Nextest takes only one of these flags.
const STOPPING_FLAGS: [&str; 5] = ["fail-fast", "ff", "no-fail-fast", "nff", "max-fail"];

/// The arguments of `cargo cov nextest` and `cargo cov nextest-archive`.
#[derive(Args)]
pub(super) struct Nextest {
    /// Arguments for nextest. --profile and --jobs are its own; cargo's profile is --cargo-profile
    #[arg(last = true)]
    args: Vec<OsString>,
    /// The file that `nextest-archive` writes, and from which `nextest` runs the tests with no build
    #[arg(long, value_name = "PATH")]
    archive_file: Option<PathBuf>,
    #[command(flatten)]
    measure: MeasureArgs,
    #[command(flatten)]
    skip: SkipArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

impl Nextest {
    pub(super) fn run(&self, console: &Console) -> anyhow::Result<Exit> {
        if self.skip.no_run {
            let cargo = self.cargo.options();
            let scope = &self.measure.instrument.scope;
            return report_last_run(&self.measure.report, scope, &cargo, &[], console);
        }
        let (workspace, cargo, options) = self.load()?;
        let mut reporting = Reporting::after(&self.measure, &workspace, console)?;
        if let (Some(baseline), Some(_)) = (&reporting.baseline, &self.archive_file) {
            baseline.require_file()?;
        }

        let runner = CoverageRunner::open(&workspace, console)?;
        let stdout = reporting.program_stdout();
        let args = self.nextest_args();
        let measured = match &self.archive_file {
            Some(path) => runner.nextest_from_archive(&cargo, path, &args, stdout, &options)?,
            None => runner.nextest_with_stdout(&cargo, &args, stdout, &options)?,
        };
        if let Some(baseline) = &mut reporting.baseline
            && !measured.filter_matched_nothing()
        {
            runner.nextest_baseline(baseline, &cargo, &args, &options)?;
        }
        reporting.hint_at_stray_path(&self.args);
        Ok(reporting.finish(&measured, &options))
    }

    /// Runs `cargo cov nextest-archive`.
    pub(super) fn archive(&self, console: &Console) -> anyhow::Result<Exit> {
        let Some(path) = &self.archive_file else {
            bail!("the archive needs a name\n  help: add --archive-file tests.tar.zst");
        };
        let (workspace, cargo, options) = self.load()?;
        let runner = CoverageRunner::open(&workspace, console)?;
        runner.nextest_archive(&cargo, path, &self.args, &options)?;
        console.note(&format!(
            "no test has run; outputs and gates belong to `cargo cov nextest --archive-file {}`",
            path.display()
        ));
        Ok(Exit::Success)
    }

    /// Finds the workspace, and merges the flags with its keys.
    fn load(&self) -> anyhow::Result<(Workspace, CargoOptions, MeasureOptions)> {
        let mut cargo = self.cargo.options();
        cargo
            .exclude_from_test
            .clone_from(&self.skip.exclude_from_test);
        let mut workspace = Workspace::load(&cargo)?;
        let defaults = MeasureDefaults::load(&workspace)?;
        defaults.choose_packages(&mut cargo, &mut workspace);
        defaults.choose_features(&mut cargo, &workspace);
        let scope = &self.measure.instrument.scope;
        let mut words = self.args.iter().map(|arg| arg.to_string_lossy());
        if words.any(|word| word.starts_with("--archive-file")) {
            scope.choose_dependencies_of_any_feature(&cargo, &mut workspace)?;
        } else {
            scope.choose_dependencies(&cargo, &mut workspace)?;
        }
        let options = self.measure.options(&defaults);
        Ok((workspace, cargo, options))
    }

    /// Under `--ignore-run-fail` all tests run, unless the user has told nextest when to stop.
    fn nextest_args(&self) -> Vec<OsString> {
        let says_when_to_stop = |arg: &OsString| {
            let word = arg.to_string_lossy();
            Flag::parse(&word).is_some_and(|flag| STOPPING_FLAGS.contains(&flag.name))
        };
        let mut args = self.args.clone();
        if self.measure.ignore_run_fail && !args.iter().any(says_when_to_stop) {
            args.insert(0, "--no-fail-fast".into());
        }
        args
    }
}

/// Reorders the arguments so that our own flags come first and nextest's follow a `--`. Clap needs
/// this, because it cannot skip the flags that it does not know.
pub(super) fn own_arguments_first(given: Vec<OsString>) -> Vec<OsString> {
    let mut command = Nextest::augment_args(Command::new("nextest"));
    command.build();

    let mut words = given.into_iter().peekable();
    // The user may write `nextest run`, as with nextest itself.
    words.next_if(|word| word == "run");

    let mut ours = Vec::new();
    let mut for_nextest = Vec::new();
    while let Some(word) = words.next_if(|word| word != "--") {
        match classify(&word.to_string_lossy(), &command) {
            Word::ForNextest => for_nextest.push(word),
            Word::Ours => ours.push(word),
            Word::OursBeforeValue => {
                ours.push(word);
                if let Some(value) = words.next() {
                    ours.push(value);
                }
            }
        }
    }
    // The user's own `--`, and all that follows it, go to nextest as they are.
    for_nextest.extend(words);

    ours.push("--".into());
    ours.extend(for_nextest);
    ours
}

/// Says who a word on the command line is for.
enum Word {
    ForNextest,
    /// The word is one of our flags, and is complete.
    Ours,
    /// The word is one of our flags, and the next word is its value.
    OursBeforeValue,
}

fn classify(word: &str, command: &Command) -> Word {
    let Some(flag) = Flag::parse(word) else {
        return Word::ForNextest;
    };
    if NEXTEST_FLAGS.contains(&flag.name) {
        return Word::ForNextest;
    }
    let Some(arg) = command.get_arguments().find(|arg| flag.names(arg)) else {
        return Word::ForNextest;
    };
    let takes_separate_value = arg.get_action().takes_values() && !arg.is_require_equals_set();
    if takes_separate_value && !flag.has_value {
        Word::OursBeforeValue
    } else {
        Word::Ours
    }
}

/// A flag as the user wrote it: `--name`, `--name=value`, `-n` or `-nvalue`.
struct Flag<'a> {
    name: &'a str,
    /// The value is in the same word.
    has_value: bool,
}

impl<'a> Flag<'a> {
    fn parse(word: &'a str) -> Option<Self> {
        if let Some(long) = word.strip_prefix("--") {
            return Some(Self {
                name: long.split('=').next()?,
                has_value: long.contains('='),
            });
        }
        let short = word.strip_prefix('-')?;
        Some(Self {
            name: short.get(..1)?,
            has_value: short.len() > 1,
        })
    }

    /// Returns whether this flag is the long name, an alias or the short name of `arg`.
    fn names(&self, arg: &Arg) -> bool {
        let aliases = arg.get_all_aliases().unwrap_or_default();
        arg.get_long() == Some(self.name)
            || aliases.contains(&self.name)
            || arg
                .get_short()
                .is_some_and(|short| short.to_string() == self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(given: &str, expected: &str) {
        let words = |text: &str| {
            text.split_whitespace()
                .map(OsString::from)
                .collect::<Vec<_>>()
        };
        assert_eq!(own_arguments_first(words(given)), words(expected));
    }

    #[test]
    fn unknown_words_go_to_nextest_in_their_order() {
        check("-E all() --branch parser", "--branch -- -E all() parser");
    }

    #[test]
    fn only_a_leading_run_is_dropped() {
        check("run --branch", "--branch --");
        check("--branch run", "--branch -- run");
    }

    #[test]
    fn our_flag_keeps_its_value() {
        check("--package core parser", "--package core -- parser");
        check("--package=core parser", "--package=core -- parser");
        check("-p core parser", "-p core -- parser");
        check("-pcore parser", "-pcore -- parser");
    }

    #[test]
    fn a_format_flag_does_not_take_the_next_word() {
        check("--lcov parser", "--lcov -- parser");
    }

    #[test]
    fn profile_and_jobs_belong_to_nextest() {
        check(
            "--profile ci --jobs=2 -j 2",
            "-- --profile ci --jobs=2 -j 2",
        );
        check("--cargo-profile fast", "--cargo-profile fast --");
    }

    #[test]
    fn everything_after_two_dashes_goes_to_nextest() {
        check("--branch -- --lib", "--branch -- -- --lib");
    }
}
