//! What the user passes to the test binaries, sorted by what it means to us.

use std::num::NonZero;

#[derive(Default)]
pub(crate) struct TestArgs {
    /// All of it, for a harness that we do not know.
    pub(super) all: Vec<String>,
    /// What picks tests by name.
    pub(super) filters: Vec<String>,
    /// The rest, less what would change libtest's output.
    pub(super) flags: Vec<String>,
    pub(super) no_capture: bool,
    pub(super) show_output: bool,
    /// The binaries are asked for a list or for help, not for verdicts.
    pub(super) only_asks: bool,
    threads: Option<NonZero<usize>>,
}

impl TestArgs {
    pub(crate) fn parse(args: &[String]) -> Self {
        let no_capture = std::env::var_os("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0");
        let mut parsed = Self {
            all: args.to_vec(),
            no_capture,
            ..Self::default()
        };
        let mut args = args.iter().cloned();
        while let Some(arg) = args.next() {
            let (flag, joined) = arg.split_once('=').map_or((&*arg, None), |(flag, value)| {
                (flag, Some(value.to_owned()))
            });
            let value = || joined.or_else(|| args.next()).unwrap_or_default();
            match flag {
                "--skip" => parsed.filters.push(format!("--skip={}", value())),
                "--shuffle-seed" => parsed.flags.push(format!("{flag}={}", value())),
                "--test-threads" => {
                    let threads = value();
                    parsed.threads = threads.parse().ok();
                    parsed.flags.push(format!("{flag}={threads}"));
                }
                "--format" | "--color" | "--logfile" | "-Z" => _ = value(),
                "-q" | "--quiet" | "--report-time" | "-Zunstable-options" => {}
                "--nocapture" | "--no-capture" => parsed.no_capture = true,
                "--show-output" => parsed.show_output = true,
                "--list" | "--help" | "-h" => parsed.only_asks = true,
                _ if flag.starts_with('-') && flag != "--exact" => parsed.flags.push(arg),
                _ => parsed.filters.push(arg),
            }
        }
        parsed
    }

    /// The same, but one test at a time.
    pub(crate) fn serial(&self) -> Self {
        let flags = self
            .flags
            .iter()
            .filter(|flag| !flag.starts_with("--test-threads"))
            .cloned();
        Self {
            flags: flags.chain(["--test-threads=1".to_owned()]).collect(),
            ..Self::default()
        }
    }

    /// Whether some tests are asked for by name.
    pub(crate) fn names_tests(&self) -> bool {
        self.filters.iter().any(|filter| !filter.starts_with('-'))
    }

    /// Whether a test that a plain run has may be left out.
    pub(crate) fn leaves_tests_out(&self) -> bool {
        let narrows = |flag: &String| flag == "--ignored" || flag == "--exclude-should-panic";
        self.only_asks
            || self.filters.iter().any(|filter| filter != "--exact")
            || self.flags.iter().any(narrows)
    }

    /// What can change how a test runs, as opposed to whether it does.
    pub(crate) fn flags(&self) -> &[String] {
        &self.flags
    }

    /// How many tests run at once, as libtest would decide.
    pub(super) fn threads(&self) -> usize {
        let from_env = || std::env::var("RUST_TEST_THREADS").ok()?.parse().ok();
        self.threads
            .or_else(from_env)
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZero::get)
    }
}
