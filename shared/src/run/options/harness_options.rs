//! The options of the harness. Each is both a flag and a key in a profile.

use std::path::Path;
use std::time::Duration;

use bytesize::ByteSize;
use regex::{Regex, bytes};
use serde::{Deserialize, Serialize};

use super::error::OptionsError;
use super::partition::Partition;
use super::reporter_choice::ReporterChoice;
use super::values::{Isolate, Place};
use super::written::{ALLOW_NOTHING, Written, allowed, one_or_many};
use crate::guard::{NetRule, Rules};
use crate::system::{Result, os};

/// How tests are isolated, limited, guarded and reported.
///
/// Flatten it into a clap command, and then apply [`Self::with_profile`].
#[derive(Clone, Default, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
// Clap would otherwise show the comment above as the description of a command.
#[command(next_help_heading = "Harness", about = None, long_about = None)]
pub struct HarnessOptions {
    /// Start from a profile: exploratory, ci, monitoring, or one in [workspace.metadata.harness]
    #[arg(long, value_name = "NAME")]
    #[serde(skip_deserializing)]
    pub(super) harness: Option<String>,
    /// One process for each test binary, or for each test
    #[arg(long, value_name = "UNIT")]
    pub(crate) isolate: Option<Isolate>,
    /// Run this machine's share of the tests
    #[arg(long, value_name = "K/N")]
    pub(crate) partition: Option<Written<Partition>>,
    /// spec, dot, tap, junit or json; repeatable
    #[arg(long, value_name = "NAME[=PATH]")]
    #[serde(deserialize_with = "one_or_many")]
    pub(super) reporter: Vec<Written<ReporterChoice>>,
    /// Try a failed test again; one that then passes is flaky
    #[arg(long, value_name = "N")]
    pub(super) retries: Option<u32>,
    /// End a test that runs longer, such as 30s, and show where it was
    #[arg(long, value_name = "TIME")]
    pub(super) timeout: Option<Written<Duration>>,
    /// End a test that uses more memory, such as 1GiB
    #[arg(long, value_name = "SIZE")]
    pub(super) max_memory: Option<Written<ByteSize>>,
    /// End a test that prints more, such as 10MiB
    #[arg(long, value_name = "SIZE")]
    pub(super) max_output: Option<Written<ByteSize>>,
    /// End a test that takes more steps in the workspace's code; the same on any machine
    #[arg(long, value_name = "N")]
    pub(crate) max_steps: Option<u64>,
    /// A test that executed no assertion is invalid
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub(super) require_assertion: Option<bool>,
    /// A macro or function of yours that counts as an assertion; repeatable
    #[arg(long, value_name = "NAME")]
    #[serde(alias = "assertions", deserialize_with = "one_or_many")]
    pub(crate) assertion: Vec<String>,
    /// Fail a test that prints a matching line
    #[arg(long, value_name = "REGEX")]
    pub(super) fail_on_output: Option<Written<bytes::Regex>>,
    /// Refuse every connection but to this: HOST:PORT, HOST:*, unix:PATH or none; repeatable
    #[arg(long, value_name = "HOST:PORT")]
    #[serde(deserialize_with = "allowed", skip_serializing_if = "Vec::is_empty")]
    pub(super) allow_net: Vec<Written<NetRule>>,
    /// Refuse every write but to this file or folder and the test's TMPDIR, or none; repeatable
    #[arg(long, value_name = "PATH")]
    #[serde(deserialize_with = "allowed", skip_serializing_if = "Vec::is_empty")]
    pub(super) allow_write: Vec<Written<Place>>,
    /// Refuse every program but this name, path or folder, or none; repeatable
    #[arg(long, value_name = "PROGRAM")]
    #[serde(deserialize_with = "allowed", skip_serializing_if = "Vec::is_empty")]
    pub(super) allow_run: Vec<Written<Place>>,
    /// Record what each test writes, runs and sends; `cargo snap` keeps that as a snapshot
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub(super) effects: Option<bool>,
    /// In effects, hide what matches, or only the pattern's first group; repeatable
    #[arg(long, value_name = "REGEX")]
    #[serde(deserialize_with = "one_or_many")]
    pub(super) redact: Vec<Written<Regex>>,
    /// Start no new test after one that does not pass
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub(super) fail_fast: Option<bool>,
    /// Start no new test after one that is blocked
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub(super) stop_on_blocked: Option<bool>,
    /// Show what tests print as it comes
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub(super) live_output: Option<bool>,
}

impl HarnessOptions {
    /// The reporters that were asked for, in order.
    pub fn reporters(&self) -> impl Iterator<Item = &ReporterChoice> {
        self.reporter.iter().map(|written| &written.value)
    }

    /// Runs every test, as `--no-fail-fast` asks, whatever the profile says.
    pub fn never_fail_fast(&mut self) {
        self.fail_fast = Some(false);
    }

    /// Gives each test a process of its own. Call it before the profile is applied.
    ///
    /// `flag` is the user's flag that needs this. The error names it if the user also gave
    /// `--isolate binary`.
    pub fn isolate_tests(&mut self, flag: &str) -> Result<()> {
        let given = self.isolate.replace(Isolate::Test);
        if given == Some(Isolate::Binary) {
            let flag = flag.to_owned();
            return Err(OptionsError::FlagNeedsIsolation { flag }.into());
        }
        Ok(())
    }

    pub(crate) fn records_effects(&self) -> bool {
        self.effects == Some(true)
    }

    pub(crate) fn requires_assertions(&self) -> bool {
        self.require_assertion == Some(true)
    }

    /// Whether tests are judged by what they executed, which takes an instrumented build.
    pub(crate) fn needs_counters(&self) -> bool {
        self.max_steps.is_some() || self.requires_assertions()
    }

    /// The patterns that are hidden in recorded effects.
    pub(crate) fn redactions(&self) -> Vec<Regex> {
        self.redact
            .iter()
            .map(|written| written.value.clone())
            .collect()
    }

    /// What the guards allow.
    pub(crate) fn rules(&self) -> Rules {
        let net = self
            .allow_net
            .iter()
            .map(|written| written.value.clone())
            .collect();
        Rules::new(net, &texts(&self.allow_write), &texts(&self.allow_run))
    }

    /// Whether an option needs each test to have a process to itself.
    pub(super) fn needs_isolation(&self) -> bool {
        self.timeout.is_some()
            || self.max_memory.is_some()
            || self.max_output.is_some()
            || self.max_steps.is_some()
            || self.retries.is_some_and(|retries| retries > 0)
            || self.fail_on_output.is_some()
            || self.requires_assertions()
            || self.observes_calls()
    }

    /// Whether the system calls of tests are watched, to record or to refuse them.
    fn observes_calls(&self) -> bool {
        self.records_effects() || self.rules().refuse_anything()
    }

    /// Makes the relative paths in the guards' rules start from `folder`.
    pub(super) fn resolve_guard_paths(&mut self, folder: &Path) {
        let resolve = |path: &str| folder.join(path).to_string_lossy().into_owned();
        for place in &mut self.allow_write {
            if place.text != ALLOW_NOTHING {
                place.text = resolve(&place.text);
            }
        }
        for program in &mut self.allow_run {
            // A program without a slash is a name, and not a path.
            if program.text.contains('/') {
                program.text = resolve(&program.text);
            }
        }
    }

    /// Makes the relative paths of the reporters' files start from `folder`.
    pub(super) fn resolve_reporter_paths(&mut self, folder: &Path) {
        for reporter in &mut self.reporter {
            if let Some(path) = &mut reporter.value.path {
                *path = folder.join(&*path);
            }
        }
    }

    /// Fails if an option cannot work on this machine.
    pub(super) fn check_support(&self) -> Result<(), OptionsError> {
        if self.observes_calls()
            && let Err(cause) = os::can_observe()
        {
            return Err(OptionsError::CannotObserveCalls { cause });
        }
        Ok(())
    }
}

fn texts(places: &[Written<Place>]) -> Vec<String> {
    places.iter().map(|place| place.text.clone()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn options(keys: Value) -> HarnessOptions {
        serde_json::from_value(keys).unwrap()
    }

    #[test]
    fn limits_retries_and_guards_need_isolation() {
        let check = |keys, expected| assert_eq!(options(keys).needs_isolation(), expected);
        check(json!({ "timeout": "1s" }), true);
        check(json!({ "max-steps": 5 }), true);
        check(json!({ "retries": 1 }), true);
        check(json!({ "allow-net": "none" }), true);
        check(json!({ "effects": true }), true);
        check(json!({ "retries": 0, "effects": false }), false);
        check(json!({ "fail-fast": true, "partition": "1/2" }), false);
    }

    #[test]
    fn a_flag_that_needs_isolation_refuses_isolate_binary() {
        let error = options(json!({ "isolate": "binary" })).isolate_tests("--per-test");
        assert_eq!(
            error.unwrap_err().to_string(),
            "--per-test needs a process for each test, and not --isolate binary"
        );
    }

    #[test]
    fn a_list_may_be_one_string() {
        assert_eq!(options(json!({ "assertion": "a" })).assertion, ["a"]);
        assert_eq!(
            options(json!({ "assertions": ["a", "b"] })).assertion,
            ["a", "b"]
        );
    }

    #[test]
    fn an_empty_list_of_a_guard_allows_nothing() {
        assert_eq!(
            texts(&options(json!({ "allow-run": [] })).allow_run),
            ["none"]
        );
    }

    #[test]
    #[cfg(unix)]
    fn only_relative_paths_in_guards_are_resolved() {
        let mut options = options(json!({
            "allow-write": ["out", "/var", "none"],
            "allow-run": ["git", "bin/tool"],
        }));
        options.resolve_guard_paths(Path::new("/app"));
        assert_eq!(texts(&options.allow_write), ["/app/out", "/var", "none"]);
        assert_eq!(texts(&options.allow_run), ["git", "/app/bin/tool"]);
    }
}
