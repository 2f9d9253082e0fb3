//! How tests are run. Each option is both a flag and a key in a profile, and the two are merged once.

mod profiles;
mod values;

use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

pub use values::ReporterChoice;
pub(crate) use values::{Isolate, Partition, Written};
use values::{Place, allowed, one_or_many};

use crate::guard::{NetRule, Rules};
use crate::harness::{self, TestArgs};
use crate::system::{Error, Result, os, text};
use crate::workspace::CargoOptions;

#[derive(Clone, Default, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Harness")]
pub struct HarnessOptions {
    /// Start from a profile: exploratory, ci, monitoring, or one in [workspace.metadata.harness]
    #[arg(long, value_name = "NAME")]
    #[serde(skip_deserializing)]
    harness: Option<String>,
    /// One process for each test binary, or for each test
    #[arg(long, value_name = "UNIT")]
    pub(crate) isolate: Option<Isolate>,
    /// Run this machine's share of the tests
    #[arg(long, value_name = "K/N")]
    pub(crate) partition: Option<Written<Partition>>,
    /// spec, dot, tap, junit or json; repeatable
    #[arg(long, value_name = "NAME[=PATH]")]
    #[serde(deserialize_with = "one_or_many")]
    reporter: Vec<Written<ReporterChoice>>,
    /// Try a failed test again; one that then passes is flaky
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// End a test that runs longer, such as 30s, and show where it was
    #[arg(long, value_name = "TIME")]
    timeout: Option<Written<Duration>>,
    /// End a test that uses more memory, such as 1GiB
    #[arg(long, value_name = "SIZE")]
    max_memory: Option<Written<ByteSize>>,
    /// End a test that prints more, such as 10MiB
    #[arg(long, value_name = "SIZE")]
    max_output: Option<Written<ByteSize>>,
    /// End a test that takes more steps in the workspace's code; the same on any machine
    #[arg(long, value_name = "N")]
    pub(crate) max_steps: Option<u64>,
    /// A test that executed no assertion is invalid
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    require_assertion: Option<bool>,
    /// A macro or function of yours that counts as an assertion; repeatable
    #[arg(long, value_name = "NAME")]
    #[serde(alias = "assertions", deserialize_with = "one_or_many")]
    pub(crate) assertion: Vec<String>,
    /// Fail a test that prints a matching line
    #[arg(long, value_name = "REGEX")]
    fail_on_output: Option<Written<regex::bytes::Regex>>,
    /// Refuse every connection but to this: HOST:PORT, HOST:*, unix:PATH or none; repeatable
    #[arg(long, value_name = "HOST:PORT")]
    #[serde(deserialize_with = "allowed", skip_serializing_if = "Vec::is_empty")]
    allow_net: Vec<Written<NetRule>>,
    /// Refuse every write but to this file or folder and the test's TMPDIR, or none; repeatable
    #[arg(long, value_name = "PATH")]
    #[serde(deserialize_with = "allowed", skip_serializing_if = "Vec::is_empty")]
    allow_write: Vec<Written<Place>>,
    /// Refuse every program but this name, path or folder, or none; repeatable
    #[arg(long, value_name = "PROGRAM")]
    #[serde(deserialize_with = "allowed", skip_serializing_if = "Vec::is_empty")]
    allow_run: Vec<Written<Place>>,
    /// Record what each test writes, runs and sends; `cargo snap` keeps that as a snapshot
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    effects: Option<bool>,
    /// In effects, hide what matches, or only the pattern's first group; repeatable
    #[arg(long, value_name = "REGEX")]
    #[serde(deserialize_with = "one_or_many")]
    redact: Vec<Written<regex::Regex>>,
    /// Start no new test after one that does not pass
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    fail_fast: Option<bool>,
    /// Start no new test after one that is blocked
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    stop_on_blocked: Option<bool>,
    /// Show what tests print as it comes
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    live_output: Option<bool>,
}

impl HarnessOptions {
    pub fn reporters(&self) -> impl Iterator<Item = &ReporterChoice> {
        self.reporter.iter().map(|written| &written.value)
    }

    /// As `--no-fail-fast` asks, whatever the profile says.
    pub fn never_fail_fast(&mut self) {
        self.fail_fast = Some(false);
    }

    /// For a caller that needs it, before the profile is applied. `flag` is what the user gave.
    pub fn isolate_tests(&mut self, flag: &str) -> Result<()> {
        match self.isolate.replace(Isolate::Test) {
            Some(Isolate::Binary) => Err(Error::input(format!(
                "{flag} needs a process for each test, and not --isolate binary"
            ))),
            _ => Ok(()),
        }
    }

    /// Whether something is asked for that can be known only of a test that has a process to itself.
    fn needs_isolation(&self) -> bool {
        let limits = [
            self.timeout.is_some(),
            self.max_memory.is_some(),
            self.max_output.is_some(),
            self.max_steps.is_some(),
        ];
        limits.contains(&true)
            || self.retries > Some(0)
            || self.fail_on_output.is_some()
            || self.requires_assertions()
            || self.observes_calls()
    }

    fn observes_calls(&self) -> bool {
        self.records_effects() || self.rules().refuse_anything()
    }

    pub(crate) fn records_effects(&self) -> bool {
        self.effects == Some(true)
    }

    pub(crate) fn redactions(&self) -> Vec<regex::Regex> {
        self.redact
            .iter()
            .map(|written| written.value.clone())
            .collect()
    }

    pub(crate) fn rules(&self) -> Rules {
        let texts = |places: &[Written<Place>]| {
            places
                .iter()
                .map(|written| written.text.clone())
                .collect::<Vec<_>>()
        };
        let net = self
            .allow_net
            .iter()
            .map(|written| written.value.clone())
            .collect();
        Rules::new(net, &texts(&self.allow_write), &texts(&self.allow_run))
    }

    /// Makes the paths in the guards' rules absolute. A program with no slash is a name, and no path.
    fn start_paths_from(&mut self, folder: &std::path::Path) {
        let programs = self
            .allow_run
            .iter_mut()
            .filter(|program| program.text.contains('/'));
        for place in self
            .allow_write
            .iter_mut()
            .filter(|place| place.text != "none")
            .chain(programs)
        {
            place.text = folder.join(&place.text).to_string_lossy().into_owned();
        }
    }

    /// Whether tests are judged by what they executed.
    pub(crate) fn needs_counters(&self) -> bool {
        self.max_steps.is_some() || self.requires_assertions()
    }

    pub(crate) fn requires_assertions(&self) -> bool {
        self.require_assertion == Some(true)
    }

    fn check_support(&self) -> Result<()> {
        if self.max_memory.is_some() && !os::MEASURES_MEMORY {
            return Err(Error::input("--max-memory works on Linux only"));
        }
        if self.observes_calls() {
            os::can_observe().map_err(|cause| {
                Error::input(format!("guards and --effects cannot be had here: {cause}"))
            })?;
        }
        Ok(())
    }

    /// The flags that judge one test as these options do.
    fn rerun_flags(&self) -> Vec<String> {
        const OF_A_WHOLE_RUN: [&str; 7] = [
            "harness",
            "partition",
            "reporter",
            "retries",
            "fail-fast",
            "stop-on-blocked",
            "live-output",
        ];
        let settings = serde_json::to_value(self).unwrap_or_default();
        let wanted = settings
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !OF_A_WHOLE_RUN.contains(&key.as_str()));
        let each = wanted.flat_map(|(key, value)| {
            value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
                .iter()
                .map(move |value| (key, value))
        });
        let flags = each.filter_map(|(key, value)| match value {
            serde_json::Value::Bool(true) => Some(format!("--{key}")),
            serde_json::Value::Number(number) => Some(format!("--{key}={number}")),
            serde_json::Value::String(text) if text != "binary" || key != "isolate" => {
                Some(format!("--{key}={text}"))
            }
            _ => None,
        });
        flags.collect()
    }
}

/// Which tests to run, and how.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct TestOptions {
    pub cargo: CargoOptions,
    /// With its profile applied.
    pub harness: HarnessOptions,
    /// The filter, then what came after `--`.
    pub args: Vec<String>,
}

impl TestOptions {
    /// Whether a test that the selected targets have may be left out.
    pub fn is_partial(&self) -> bool {
        self.harness.partition.is_some() || TestArgs::parse(&self.args).leaves_tests_out()
    }

    /// For a run that is asked for doctests in so many words.
    pub(crate) fn check_doctests(&self) -> Result<()> {
        if self.harness.rules().refuse_anything() {
            return Err(Error::with_help(
                "doctests cannot be guarded",
                "run them by themselves, with no --allow option",
            ));
        }
        Ok(())
    }

    /// `command` is how the user starts us, such as `cargo cov`.
    pub(crate) fn settings(&self, command: &str) -> harness::Settings {
        let options = &self.harness;
        let cargo = self
            .cargo
            .variant_args()
            .into_iter()
            .map(|arg| arg.to_string_lossy().into_owned());
        let words = cargo.chain(options.rerun_flags());
        harness::Settings {
            isolate: options.isolate == Some(Isolate::Test),
            retries: options.retries.unwrap_or(0),
            timeout: options.timeout.as_ref().map(|written| written.value),
            max_memory: options.max_memory.as_ref().map(|written| written.value.0),
            max_output: options.max_output.as_ref().map(|written| written.value.0),
            fail_on_output: options
                .fail_on_output
                .as_ref()
                .map(|written| written.value.clone()),
            fail_fast: options.fail_fast == Some(true),
            stop_on_blocked: options.stop_on_blocked == Some(true),
            live_output: options.live_output == Some(true),
            rerun: words.fold(command.to_owned(), |line, word| {
                format!("{line} {}", text::shell_word(&word))
            }),
            description: serde_json::to_value(options).unwrap_or_default(),
        }
    }
}
