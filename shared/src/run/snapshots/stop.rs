//! Tells from a failed test's output that it stopped at a mismatch of another library than insta.

use std::path::Path;

use crate::system::text;

/// The library at whose mismatch a test stopped.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stop {
    ExpectTest,
    /// A test can choose the variable that makes the library overwrite.
    Snapbox {
        variable: String,
    },
    Trycmd,
}

impl Stop {
    pub(super) fn in_output(output: &str) -> Option<Self> {
        let output = text::plain_output(output);
        if has_mismatch_in_relative_file(&output) {
            Some(Self::ExpectTest)
        } else if has_failed_cases(&output) {
            Some(Self::Trycmd)
        } else {
            let variable = output.lines().find_map(hinted_variable)?.to_owned();
            Some(Self::Snapbox { variable })
        }
    }

    /// The name of the library's package.
    pub(super) fn library(&self) -> &'static str {
        match self {
            Self::ExpectTest => "expect-test",
            Self::Snapbox { .. } => "snapbox",
            Self::Trycmd => "trycmd",
        }
    }
}

fn has_mismatch_in_relative_file(output: &str) -> bool {
    let report = output.split_once("error: expect test failed");
    let place = report.and_then(|(_, rest)| rest.trim_start().strip_prefix("--> "));
    place.is_some_and(|place| !Path::new(place).has_root())
}

/// trycmd prints its details past the test's capture, so only its panic is sure to be there.
fn has_failed_cases(output: &str) -> bool {
    let mut pairs = output.lines().zip(output.lines().skip(1));
    pairs.any(|(place, message)| {
        place.contains("panicked at")
            && place.contains("trycmd")
            && message.ends_with(" tests failed")
    })
}

/// snapbox gives its hint only for a value that it can overwrite.
fn hinted_variable(line: &str) -> Option<&str> {
    let (_, hint) = line.rsplit_once("Update with ")?;
    let name = hint.trim_end().strip_suffix("=overwrite")?;
    let is_name = !name.is_empty() && !name.contains(['=', ' ', '\0']);
    is_name.then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hint_of_snapbox_names_its_variable() {
        let variable = "BLESS".to_owned();
        let output = "- a\n+ b\n\n\x1b[2mUpdate with BLESS=overwrite\x1b[0m\n";
        assert_eq!(Stop::in_output(output), Some(Stop::Snapbox { variable }));
    }

    #[test]
    fn failed_cases_count_only_in_a_panic_of_trycmd() {
        let stop = |file| {
            Stop::in_output(&format!(
                "thread 't' panicked at {file}:1:1:\n1 of 2 tests failed\n"
            ))
        };
        assert_eq!(stop("trycmd-1.2.1/src/runner.rs"), Some(Stop::Trycmd));
        assert_eq!(stop("trybuild-1.0.0/src/run.rs"), None);
    }

    #[test]
    fn a_difference_with_no_hint_is_an_ordinary_failure() {
        assert_eq!(Stop::in_output("---- expected\n++++ actual\n"), None);
    }
}
