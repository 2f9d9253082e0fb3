//! Tells from nextest's arguments whether it runs every test.

use std::ffi::OsString;

/// The flags of `cargo nextest run` that take a value and leave no test out.
const WITH_VALUE: &[&str] = &[
    "--color",
    "--features",
    "-F",
    "--build-jobs",
    "--cargo-profile",
    "--target",
    "--target-dir",
    "--manifest-path",
    "--cargo-message-format",
    "--config",
    "-Z",
    "-j",
    "--jobs",
    "--test-threads",
    "--retries",
    "--flaky-result",
    "--max-fail",
    "--debugger",
    "--tracer",
    "--no-tests",
    "--stress-count",
    "--stress-duration",
    "--failure-output",
    "--success-output",
    "--status-level",
    "--final-status-level",
    "--show-progress",
    "--max-progress-running",
    "--message-format",
    "--message-format-version",
    "--config-file",
    "--user-config-file",
    "--tool-config-file",
    "-P",
    "--profile",
    "--archive-format",
    "--extract-to",
    "--workspace-remap",
];

/// Those that take no separate value and leave no test out.
const SWITCHES: &[&str] = &[
    "--",
    "--no-pager",
    "-v",
    "--verbose",
    "--workspace",
    "--all",
    "--all-targets",
    "--all-features",
    "--no-default-features",
    "-r",
    "--release",
    "--timings",
    "--frozen",
    "--locked",
    "--offline",
    "--cargo-quiet",
    "--cargo-verbose",
    "--ignore-rust-version",
    "--future-incompat-report",
    "--ignore-default-filter",
    "--fail-fast",
    "--ff",
    "--no-fail-fast",
    "--nff",
    "--no-capture",
    "--nocapture",
    "--no-output-indent",
    "--hide-progress-bar",
    "--no-input-handler",
    "--override-version-check",
    "--include-ignored",
    "--exact",
    "--extract-overwrite",
];

/// Whether these arguments may leave tests out. A test's name does, and so may any unknown flag.
pub(super) fn filters_nextest(args: &[OsString]) -> bool {
    let mut args = args.iter().map(|arg| arg.to_string_lossy());
    while let Some(arg) = args.next() {
        let flag = flag_of(&arg);
        if flag == "--run-ignored" {
            let value = match arg.split_once('=') {
                Some((_, value)) => Some(value.into()),
                None => args.next(),
            };
            if !matches!(value.as_deref(), Some("all" | "default")) {
                return true;
            }
        } else if WITH_VALUE.contains(&flag) {
            if flag == arg {
                args.next();
            }
        } else if !SWITCHES.contains(&flag) {
            return true;
        }
    }
    false
}

/// The value that these arguments give a long flag.
pub(super) fn value_of(flag: &str, args: &[OsString]) -> Option<OsString> {
    let mut args = args.iter().take_while(|arg| *arg != "--");
    while let Some(arg) = args.next() {
        if arg == flag {
            return args.next().cloned();
        }
        if let Some((name, value)) = arg.to_str().and_then(|arg| arg.split_once('='))
            && name == flag
        {
            return Some(value.into());
        }
    }
    None
}

/// An argument without the value that is joined to it, as in `--retries=2` or `-j4`.
fn flag_of(arg: &str) -> &str {
    match arg.get(..2) {
        Some("--") => arg.split_once('=').map_or(arg, |(flag, _)| flag),
        Some(short) if WITH_VALUE.contains(&short) => short,
        _ => arg,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filters(line: &str) -> bool {
        let args: Vec<_> = line.split_whitespace().map(OsString::from).collect();
        filters_nextest(&args)
    }

    #[test]
    fn a_filter_flag_leaves_tests_out() {
        assert!(filters("-E test(parse)"));
        assert!(filters("-Etest(parse)"));
        assert!(filters("--filterset=all()"));
        assert!(filters("--partition count:1/2"));
        assert!(filters("-- --skip slow"));
    }

    #[test]
    fn a_word_that_is_no_value_names_a_test() {
        assert!(filters("parse"));
        assert!(filters("-- parse"));
        assert!(filters("--retries=2 parse"));
        assert!(filters("--retries 2 parse"));
        assert!(filters("--no-fail-fast parse"));
        assert!(filters("--fail-fast parse"));
        assert!(filters("-v parse"));
        assert!(filters("-j4 parse"));
        assert!(filters("-- --exact parse"));
    }

    #[test]
    fn an_unknown_flag_may_leave_tests_out() {
        assert!(filters("--flag-of-a-later-release"));
    }

    #[test]
    fn running_only_ignored_tests_leaves_the_others_out() {
        assert!(filters("--run-ignored only"));
        assert!(filters("-- --ignored"));
        assert!(!filters("--run-ignored all"));
        assert!(!filters("--run-ignored=default"));
    }

    #[test]
    fn other_flags_and_their_values_leave_no_test_out() {
        assert!(!filters(""));
        assert!(!filters("--no-fail-fast"));
        assert!(!filters("--retries 2 -j 4"));
        assert!(!filters("--no-tests pass -Pci --color=never"));
    }
}
