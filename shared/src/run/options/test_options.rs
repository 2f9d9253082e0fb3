//! All the options of a run of tests, and the settings that they give the harness.

use super::error::OptionsError;
use super::harness_options::HarnessOptions;
use super::rerun::rerun_flags;
use super::values::Isolate;
use crate::harness::{Settings, TestArgs};
use crate::system::Result;
use crate::system::text::shell_word;
use crate::workspace::CargoOptions;

/// Which tests to run, and how.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct TestOptions {
    /// What cargo builds.
    pub cargo: CargoOptions,
    /// The options of the harness, with their profile applied.
    pub harness: HarnessOptions,
    /// The filter, and then what came after `--`.
    pub args: Vec<String>,
}

impl TestOptions {
    /// Whether the run may leave out a test that the selected targets have.
    pub fn is_partial(&self) -> bool {
        self.harness.partition.is_some() || TestArgs::parse(&self.args).leaves_tests_out()
    }

    /// Fails if doctests cannot run with these options. Call it if the user asked for doctests.
    pub(crate) fn check_doctests(&self) -> Result<()> {
        if self.harness.rules().refuse_anything() {
            return Err(OptionsError::GuardedDoctests.into());
        }
        Ok(())
    }

    /// The settings of the harness. `command` is how the user starts us, such as `cargo cov`.
    pub(crate) fn settings(&self, command: &str) -> Settings {
        let options = &self.harness;
        Settings {
            isolate: options.isolate == Some(Isolate::Test),
            retries: options.retries.unwrap_or(0),
            timeout: options.timeout.as_ref().map(|time| time.value),
            max_memory: options.max_memory.as_ref().map(|size| size.value.as_u64()),
            max_output: options.max_output.as_ref().map(|size| size.value.as_u64()),
            fail_on_output: options
                .fail_on_output
                .as_ref()
                .map(|pattern| pattern.value.clone()),
            fail_fast: options.fail_fast == Some(true),
            stop_on_blocked: options.stop_on_blocked == Some(true),
            live_output: options.live_output == Some(true),
            rerun: self.rerun_command(command),
            description: serde_json::to_value(options).unwrap_or_default(),
        }
    }

    /// The start of a shell line that builds and judges a test as this run does.
    fn rerun_command(&self, command: &str) -> String {
        let mut words = vec![command.to_owned()];
        for arg in self.cargo.variant_args() {
            words.push(shell_word(&arg.to_string_lossy()).into_owned());
        }
        for flag in rerun_flags(&self.harness) {
            words.push(shell_word(&flag).into_owned());
        }
        words.join(" ")
    }
}
