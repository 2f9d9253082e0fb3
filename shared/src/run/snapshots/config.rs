//! Reads `insta.yaml`, and the environment variables that override it.

use std::env;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use yaml_rust2::{ScanError, Yaml, YamlLoader};

use crate::system::{InputError, Result, files};

/// The places where insta looks for its configuration. The first file that exists is used.
const CONFIG_FILES: [&str; 3] = [".config/insta.yaml", "insta.yaml", ".insta.yaml"];

/// What to do with a mismatch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Update {
    /// Leave the new value in a pending file, for a review.
    #[default]
    LeavePending,
    /// Leave every file as it was.
    Check,
    /// Accept every new value.
    Accept,
    /// Accept the snapshots that are new, and leave the changed ones.
    AcceptUnseen,
    /// Accept, and also rewrite matching snapshots in today's form.
    Force,
}

/// What to do with snapshots that no test uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[allow(missing_docs, reason = "a variant's comment becomes help text")]
pub enum Unreferenced {
    #[default]
    Ignore,
    Warn,
    /// Exit 1
    #[value(alias = "error")]
    Reject,
    Delete,
    /// Reject in CI, and delete elsewhere
    Auto,
}

/// The settings that `cargo snap` shares with cargo-insta.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Config {
    /// What to do with a mismatch.
    pub update: Update,
    /// What to do with snapshots that no test uses.
    pub unreferenced: Unreferenced,
    /// Whether to start a review after the tests.
    pub review: bool,
    /// Whether nextest runs the tests.
    pub nextest: bool,
    /// The program to start in place of `cargo nextest`.
    pub nextest_program: Option<PathBuf>,
    /// Whether to run the tests without nextest when it is not installed.
    pub nextest_fallback: bool,
    /// Whether to leave the doctests out when nextest runs the tests.
    pub no_doctests_with_nextest: bool,
    /// Whether to look in folders that git ignores.
    pub include_ignored: bool,
    /// Whether the environment is that of a CI service.
    pub in_ci: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{origin}: {problem}")]
struct ConfigError {
    /// The configuration file, or "the environment" when there is no file.
    origin: String,
    problem: Problem,
}

impl InputError for ConfigError {}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("{0}")]
    NotYaml(ScanError),
    #[error("`{value}` is not a value for INSTA_UPDATE or behavior.update")]
    UnknownUpdate { value: String },
    #[error("test.unreferenced: {cause}")]
    UnknownUnreferenced { cause: String },
    #[error("INSTA_TEST_RUNNER_FALLBACK is `{value}`, and must be 0 or 1")]
    UnknownFallback { value: String },
}

impl Config {
    pub(super) fn load(root: &Path) -> Result<Self> {
        let path = CONFIG_FILES
            .iter()
            .map(|name| root.join(name))
            .find(|path| path.is_file());
        let text = match &path {
            Some(path) => files::read_source(path)?,
            None => String::new(),
        };
        Self::parse(&text, &Environment::read()).map_err(|problem| {
            let origin = match &path {
                Some(path) => path.display().to_string(),
                None => "the environment".to_owned(),
            };
            ConfigError { origin, problem }.into()
        })
    }

    fn parse(text: &str, environment: &Environment) -> Result<Self, Problem> {
        let mut documents = YamlLoader::load_from_str(text).map_err(Problem::NotYaml)?;
        let yaml = documents.pop().unwrap_or(Yaml::Null);
        let test = &yaml["test"];
        let runner = environment.runner.as_deref().or(test["runner"].as_str());
        Ok(Self {
            update: choose_update(&yaml, environment)?,
            unreferenced: choose_unreferenced(&yaml, environment)?,
            review: is_on(&test["auto_review"]),
            nextest: runner == Some("nextest"),
            nextest_program: environment.nextest_program.clone(),
            nextest_fallback: choose_fallback(&yaml, environment)?,
            no_doctests_with_nextest: is_on(&test["disable_nextest_doctest"]),
            include_ignored: is_on(&yaml["review"]["include_ignored"]),
            in_ci: environment.in_ci,
        })
    }
}

fn choose_update(yaml: &Yaml, environment: &Environment) -> Result<Update, Problem> {
    let behavior = &yaml["behavior"];
    let value = if let Some(value) = &environment.update {
        value.as_str()
    } else if environment.in_ci {
        // A file that says to accept is meant for a desk, and must not let a mismatch pass in CI.
        "auto"
    } else if let Some(value) = behavior["update"].as_str() {
        value
    } else if is_on(&behavior["force_update"]) {
        "force"
    } else {
        "auto"
    };
    match value {
        "auto" if environment.in_ci => Ok(Update::Check),
        "auto" if is_on(&yaml["test"]["auto_accept_unseen"]) => Ok(Update::AcceptUnseen),
        "auto" | "new" => Ok(Update::LeavePending),
        "no" => Ok(Update::Check),
        "always" | "1" => Ok(Update::Accept),
        "unseen" => Ok(Update::AcceptUnseen),
        "force" => Ok(Update::Force),
        _ => Err(Problem::UnknownUpdate {
            value: value.to_owned(),
        }),
    }
}

fn choose_unreferenced(yaml: &Yaml, environment: &Environment) -> Result<Unreferenced, Problem> {
    let in_file = yaml["test"]["unreferenced"].as_str();
    let Some(value) = environment.unreferenced.as_deref().or(in_file) else {
        return Ok(Unreferenced::default());
    };
    let ignore_case = false;
    Unreferenced::from_str(value, ignore_case)
        .map_err(|cause| Problem::UnknownUnreferenced { cause })
}

fn choose_fallback(yaml: &Yaml, environment: &Environment) -> Result<bool, Problem> {
    match environment.runner_fallback.as_deref() {
        None => Ok(is_on(&yaml["test"]["runner_fallback"])),
        Some("0") => Ok(false),
        Some("1") => Ok(true),
        Some(value) => Err(Problem::UnknownFallback {
            value: value.to_owned(),
        }),
    }
}

fn is_on(setting: &Yaml) -> bool {
    setting.as_bool() == Some(true)
}

/// What the environment variables say.
#[derive(Default)]
struct Environment {
    in_ci: bool,
    update: Option<String>,
    unreferenced: Option<String>,
    runner: Option<String>,
    runner_fallback: Option<String>,
    nextest_program: Option<PathBuf>,
}

impl Environment {
    fn read() -> Self {
        let in_ci = match variable("CI") {
            Some(ci) => ci != "0" && ci != "false",
            // Azure Pipelines sets `TF_BUILD` in place of `CI`. An empty `CI` overrides it.
            None => env::var_os("CI").is_none() && variable("TF_BUILD").is_some(),
        };
        // These are the older ways to say `INSTA_UPDATE=force`.
        let is_forced = ["INSTA_FORCE_UPDATE", "INSTA_FORCE_UPDATE_SNAPSHOTS"]
            .iter()
            .any(|name| variable(name).is_some_and(|value| value == "1"));
        Self {
            in_ci,
            update: variable("INSTA_UPDATE").or_else(|| is_forced.then(|| "force".to_owned())),
            unreferenced: variable("INSTA_TEST_UNREFERENCED"),
            runner: variable("INSTA_TEST_RUNNER"),
            runner_fallback: variable("INSTA_TEST_RUNNER_FALLBACK"),
            nextest_program: variable("INSTA_CARGO_NEXTEST_BIN").map(PathBuf::from),
        }
    }
}

/// The value of a variable that is set and not empty.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(yaml: &str, environment: &Environment, expected: Update) {
        assert_eq!(Config::parse(yaml, environment).unwrap().update, expected);
    }

    #[test]
    fn the_file_says_what_to_do_with_a_mismatch() {
        let desk = &Environment::default();
        check("", desk, Update::LeavePending);
        check("behavior: {update: always}", desk, Update::Accept);
        check("behavior: {update: 'no'}", desk, Update::Check);
        check("behavior: {force_update: true}", desk, Update::Force);
        check(
            "test: {auto_accept_unseen: true}",
            desk,
            Update::AcceptUnseen,
        );
    }

    #[test]
    fn in_ci_the_file_cannot_accept_a_mismatch() {
        let ci = &Environment {
            in_ci: true,
            ..Environment::default()
        };
        check("", ci, Update::Check);
        check("behavior: {update: always}", ci, Update::Check);
        check("test: {auto_accept_unseen: true}", ci, Update::Check);
    }

    #[test]
    fn the_variable_overrides_both_the_file_and_ci() {
        let environment = &Environment {
            in_ci: true,
            update: Some("always".to_owned()),
            ..Environment::default()
        };
        check("behavior: {update: 'no'}", environment, Update::Accept);
    }

    #[test]
    fn error_is_another_word_for_reject() {
        let config = Config::parse("test: {unreferenced: error}", &Environment::default());
        assert_eq!(config.unwrap().unreferenced, Unreferenced::Reject);
    }

    #[test]
    fn the_variable_for_the_fallback_overrides_the_file() {
        let environment = Environment {
            runner_fallback: Some("0".to_owned()),
            ..Environment::default()
        };
        let config = Config::parse("test: {runner_fallback: true}", &environment);
        assert!(!config.unwrap().nextest_fallback);
    }

    #[test]
    fn an_unknown_value_is_named() {
        let parsed = Config::parse("behavior: {update: soon}", &Environment::default());
        assert_eq!(
            parsed.unwrap_err().to_string(),
            "`soon` is not a value for INSTA_UPDATE or behavior.update"
        );
    }
}
