//! The simple values of options: times, sizes, patterns and places.

use std::time::Duration;

use bytesize::ByteSize;
use regex::{Regex, bytes};
use serde::{Deserialize, Serialize};

use super::written::OptionValue;
use crate::guard::NetRule;

/// What gets a process to itself: each test binary, or each test.
// Clap would show a doc comment on a variant in `--help`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Isolate {
    Binary,
    Test,
}

/// A path, a program's name, or `none`. It is only checked here, and then used as text.
#[derive(Clone)]
pub(super) struct Place;

impl OptionValue for Place {
    fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("expected a path, or none".to_owned());
        }
        if text.contains('*') {
            let message = "there are no wildcards here; a folder stands for all that is in it";
            return Err(message.to_owned());
        }
        Ok(Self)
    }
}

impl OptionValue for NetRule {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse()
    }
}

impl OptionValue for Duration {
    fn parse(text: &str) -> Result<Self, String> {
        match humantime::parse_duration(text) {
            Ok(duration) if !duration.is_zero() => Ok(duration),
            _ => Err("expected a time above zero with a unit, such as 500ms, 30s or 2m".to_owned()),
        }
    }
}

impl OptionValue for ByteSize {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse()
            .map_err(|_| "expected a size, such as 512KiB, 10MiB or 1GiB".to_owned())
    }
}

impl OptionValue for Regex {
    fn parse(text: &str) -> Result<Self, String> {
        Self::new(text).map_err(|error| error.to_string())
    }
}

impl OptionValue for bytes::Regex {
    fn parse(text: &str) -> Result<Self, String> {
        Self::new(text).map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_has_a_unit_and_is_above_zero() {
        let check = |text, expected| assert_eq!(Duration::parse(text).ok(), expected);
        check("500ms", Some(Duration::from_millis(500)));
        check("2m", Some(Duration::from_secs(120)));
        check("30", None);
        check("0s", None);
    }

    #[test]
    fn a_size_has_a_binary_or_a_decimal_unit() {
        let check = |text, expected| assert_eq!(ByteSize::parse(text).ok(), expected);
        check("1KiB", Some(ByteSize(1024)));
        check("1kB", Some(ByteSize(1000)));
        check("much", None);
    }

    #[test]
    fn a_place_is_not_empty_and_has_no_wildcard() {
        let check = |text, is_valid| assert_eq!(Place::parse(text).is_ok(), is_valid);
        check("target/out", true);
        check("none", true);
        check("", false);
        check("out/*", false);
    }
}
