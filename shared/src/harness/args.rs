//! Sorts the arguments that the user passes to the test binaries by what they mean to us.

use std::ffi::OsString;
use std::num::NonZero;
use std::sync::LazyLock;

/// The variable that says how many tests libtest runs at once.
pub(super) const THREADS: &str = "RUST_TEST_THREADS";

/// Finding this out reads several files, so it is done once.
static PROCESSORS: LazyLock<Option<NonZero<usize>>> =
    LazyLock::new(|| std::thread::available_parallelism().ok());

/// The flags that we pass on and that libtest takes without `-Zunstable-options`.
const STABLE_FLAGS: [&str; 5] = [
    "--ignored",
    "--include-ignored",
    "--test-threads",
    "--test",
    "--bench",
];

/// The user's filter, and what came after `--`.
#[derive(Default)]
pub(crate) struct TestArgs {
    /// Every argument as it was given, for a harness that we do not know.
    pub(super) all: Vec<String>,
    /// The arguments that pick tests by name.
    pub(super) filters: Vec<String>,
    /// The other arguments, except those that would change libtest's output.
    pub(super) flags: Vec<String>,
    pub(super) no_capture: bool,
    pub(super) show_output: bool,
    /// Whether the binaries are asked for a list or for help, and not for verdicts.
    pub(super) only_asks: bool,
    threads: Option<NonZero<usize>>,
    /// Whether `-Z` was given.
    allows_unstable: bool,
}

impl TestArgs {
    /// Reads the arguments as libtest would, together with `RUST_TEST_NOCAPTURE`.
    pub(crate) fn parse(args: &[String]) -> Self {
        let mut parsed = Self::from_args(args);
        if std::env::var_os("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0") {
            parsed.no_capture = true;
        }
        parsed
    }

    fn from_args(args: &[String]) -> Self {
        let mut parsed = Self {
            all: args.to_vec(),
            ..Self::default()
        };
        let mut rest = args.iter().map(String::as_str);
        while let Some(arg) = rest.next() {
            let (flag, joined_value) = match arg.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None => (arg, None),
            };
            let mut take_value = || joined_value.or_else(|| rest.next()).unwrap_or_default();
            match flag {
                "--skip" => parsed.filters.push(format!("{flag}={}", take_value())),
                "--exact" => parsed.filters.push(arg.to_owned()),
                "--shuffle-seed" => parsed.flags.push(format!("{flag}={}", take_value())),
                "--test-threads" => {
                    let threads = take_value();
                    parsed.threads = threads.parse().ok();
                    parsed.flags.push(format!("{flag}={threads}"));
                }
                "-Z" => {
                    take_value();
                    parsed.allows_unstable = true;
                }
                "-Zunstable-options" => parsed.allows_unstable = true,
                // These would change the output that we read, so they are dropped.
                "--format" | "--color" | "--logfile" => {
                    take_value();
                }
                "-q" | "--quiet" | "--report-time" => {}
                "--nocapture" | "--no-capture" => parsed.no_capture = true,
                "--show-output" => parsed.show_output = true,
                "--list" | "--help" | "-h" => parsed.only_asks = true,
                _ if flag.starts_with('-') => parsed.flags.push(arg.to_owned()),
                _ => parsed.filters.push(arg.to_owned()),
            }
        }
        parsed
    }

    /// Arguments with the same flags and no filters, which run one test at a time.
    pub(crate) fn serial(&self) -> Self {
        let mut flags = self.flags.clone();
        flags.retain(|flag| !flag.starts_with("--test-threads"));
        flags.push("--test-threads=1".to_owned());
        Self {
            flags,
            ..Self::default()
        }
    }

    /// Whether some tests are asked for by name.
    pub(crate) fn names_tests(&self) -> bool {
        self.filters.iter().any(|filter| !filter.starts_with('-'))
    }

    /// Whether these arguments may leave out a test that a plain run has.
    pub(crate) fn leaves_tests_out(&self) -> bool {
        let narrows = |flag: &String| flag == "--ignored" || flag == "--exclude-should-panic";
        self.only_asks
            || self.filters.iter().any(|filter| filter != "--exact")
            || self.flags.iter().any(narrows)
    }

    /// The arguments that can change how a test runs, as opposed to whether it does.
    pub(crate) fn flags(&self) -> &[String] {
        &self.flags
    }

    /// Whether `--test-threads` was given.
    pub(super) fn has_threads(&self) -> bool {
        let mut flags = self.flags.iter();
        flags.any(|flag| flag.starts_with("--test-threads"))
    }

    /// Whether the user asks for something that libtest does only with `-Zunstable-options`.
    pub(super) fn needs_unstable(&self) -> bool {
        let is_stable =
            |flag: &String| STABLE_FLAGS.contains(&flag.split('=').next().unwrap_or(flag));
        let shuffles = ["RUST_TEST_SHUFFLE", "RUST_TEST_SHUFFLE_SEED"]
            .iter()
            .any(|name| std::env::var_os(name).is_some());
        !self.flags.iter().all(is_stable) || (self.allows_unstable && shuffles)
    }

    /// How many tests run at once, as libtest would decide with this value of [`THREADS`].
    pub(super) fn threads(&self, variable: Option<OsString>) -> usize {
        let from_env = || variable?.to_str()?.parse().ok();
        self.threads
            .or_else(from_env)
            .or(*PROCESSORS)
            .map_or(1, NonZero::get)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> TestArgs {
        let args: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
        TestArgs::from_args(&args)
    }

    #[track_caller]
    fn check(line: &str, filters: &str, flags: &str) {
        let parsed = parse(line);
        assert_eq!(parsed.filters.join(" "), filters);
        assert_eq!(parsed.flags.join(" "), flags);
    }

    #[test]
    fn filters_are_told_from_flags() {
        check("", "", "");
        check("a --ignored b", "a b", "--ignored");
        check("--exact a=b", "--exact a=b", "");
        check("--unknown=1", "", "--unknown=1");
    }

    #[test]
    fn a_value_is_joined_to_its_flag() {
        check("--skip a --skip=b c", "--skip=a --skip=b c", "");
        check("--shuffle-seed 7", "", "--shuffle-seed=7");
        check("--test-threads 2", "", "--test-threads=2");
        check("--skip", "--skip=", "");
    }

    #[test]
    fn flags_that_change_the_output_are_dropped_with_their_values() {
        check("--format terse --color=never a", "a", "");
        check("-Z unstable-options --logfile log", "", "");
        check("-q --report-time --nocapture --show-output", "", "");
    }

    #[test]
    fn both_spellings_of_no_capture_are_known() {
        assert!(parse("--nocapture").no_capture);
        assert!(parse("--no-capture").no_capture);
        assert!(!parse("--show-output").no_capture);
    }

    #[test]
    fn the_flag_sets_the_number_of_threads() {
        assert_eq!(parse("--test-threads=3").threads(Some("2".into())), 3);
    }

    #[test]
    fn only_an_unstable_flag_that_is_passed_on_needs_unstable_options() {
        assert!(parse("-Z unstable-options --shuffle").needs_unstable());
        assert!(!parse("a --report-time --ignored --test-threads 2").needs_unstable());
    }

    #[test]
    fn a_serial_run_keeps_only_the_other_flags() {
        let serial = parse("a --test-threads 4 --ignored").serial();
        assert_eq!(serial.flags, ["--ignored", "--test-threads=1"]);
        assert!(serial.filters.is_empty());
    }

    #[test]
    fn skipping_a_test_does_not_name_one() {
        assert!(parse("a").names_tests());
        assert!(!parse("--exact --skip a").names_tests());
    }

    #[test]
    fn only_arguments_that_narrow_a_run_leave_tests_out() {
        for line in [
            "a",
            "--skip a",
            "--ignored",
            "--exclude-should-panic",
            "--list",
        ] {
            assert!(parse(line).leaves_tests_out(), "{line}");
        }
        for line in ["", "--exact", "--include-ignored", "--test-threads=1"] {
            assert!(!parse(line).leaves_tests_out(), "{line}");
        }
    }
}
