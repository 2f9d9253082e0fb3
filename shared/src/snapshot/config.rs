//! `insta.yaml`, and the variables that beat it.

use std::path::Path;

use yaml_rust2::{Yaml, YamlLoader};

use crate::system::{Error, Result, files};

/// What to do with a mismatch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Update {
    #[default]
    LeavePending,
    /// Leave every file as it was.
    Check,
    Accept,
    /// Accept the snapshots that are new, and leave the changed ones.
    AcceptUnseen,
    /// Accept, and also rewrite matching snapshots in today's form.
    Force,
}

/// What to do with snapshots that no test uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Unreferenced {
    #[default]
    Ignore,
    Warn,
    /// Exit 1
    Reject,
    Delete,
    /// Reject in CI, and delete elsewhere
    Auto,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Config {
    pub update: Update,
    pub unreferenced: Unreferenced,
    pub review: bool,
    pub nextest: bool,
    pub nextest_fallback: bool,
    pub no_doctests_with_nextest: bool,
    /// Look in folders that git ignores.
    pub include_ignored: bool,
    pub in_ci: bool,
}

impl Config {
    pub(super) fn load(root: &Path) -> Result<Self> {
        let path = [".config/insta.yaml", "insta.yaml", ".insta.yaml"]
            .iter()
            .map(|name| root.join(name))
            .find(|path| path.is_file());
        let bad = |problem: String| {
            Error::input(format!(
                "{}: {problem}",
                path.as_deref()
                    .unwrap_or(Path::new("the environment"))
                    .display()
            ))
        };
        let text = path
            .as_deref()
            .map(files::read_source)
            .transpose()?
            .unwrap_or_default();
        let yaml = YamlLoader::load_from_str(&text)
            .map_err(|error| bad(error.to_string()))?
            .pop()
            .unwrap_or(Yaml::Null);
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let word = |section: &str, key: &str| yaml[section][key].as_str().map(str::to_owned);
        let is_on = |section: &str, key: &str| yaml[section][key].as_bool() == Some(true);

        let in_ci = variable("CI").map_or(
            std::env::var_os("CI").is_none() && variable("TF_BUILD").is_some(),
            |ci| ci != "0" && ci != "false",
        );
        // A file that says to accept is meant for a desk, and must not let a mismatch pass in CI.
        let configured = word("behavior", "update")
            .or_else(|| is_on("behavior", "force_update").then(|| "force".to_owned()));
        let update = match variable("INSTA_UPDATE")
            .or(configured.filter(|_| !in_ci))
            .as_deref()
        {
            None | Some("auto") if in_ci => Update::Check,
            None | Some("auto") if is_on("test", "auto_accept_unseen") => Update::AcceptUnseen,
            None | Some("auto" | "new") => Update::LeavePending,
            Some("no") => Update::Check,
            Some("always" | "1") => Update::Accept,
            Some("unseen") => Update::AcceptUnseen,
            Some("force") => Update::Force,
            Some(other) => {
                return Err(bad(format!(
                    "`{other}` is not a value for INSTA_UPDATE or behavior.update"
                )));
            }
        };
        let unreferenced =
            variable("INSTA_TEST_UNREFERENCED").or_else(|| word("test", "unreferenced"));
        let unreferenced = unreferenced
            .map(|word| clap::ValueEnum::from_str(&word, false))
            .transpose();
        Ok(Self {
            update,
            unreferenced: unreferenced
                .map_err(|cause| bad(format!("test.unreferenced: {cause}")))?
                .unwrap_or_default(),
            review: is_on("test", "auto_review"),
            nextest: variable("INSTA_TEST_RUNNER")
                .or_else(|| word("test", "runner"))
                .as_deref()
                == Some("nextest"),
            nextest_fallback: is_on("test", "runner_fallback"),
            no_doctests_with_nextest: is_on("test", "disable_nextest_doctest"),
            include_ignored: is_on("review", "include_ignored"),
            in_ci,
        })
    }
}
