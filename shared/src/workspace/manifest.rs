//! Reading a manifest ourselves, for what `cargo metadata` omits and for errors that name a line.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::target_kind::TargetKind;
use crate::system::limits::SOURCE_LIMIT;
use crate::system::{InputError, Result, files, text};

#[derive(Debug, thiserror::Error)]
#[error("{}:{line}: {problem}", path.display())]
struct InvalidManifest {
    path: PathBuf,
    line: usize,
    problem: String,
}

impl InputError for InvalidManifest {}

/// Reads the parts of a manifest that `T` has fields for. An error names the file and the line.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let saved = files::read_text(path, SOURCE_LIMIT)?;
    Ok(parse(text::without_bom(&saved), path)?)
}

fn parse<T: DeserializeOwned>(toml: &str, path: &Path) -> Result<T, InvalidManifest> {
    toml_edit::de::from_str(toml).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let earlier_lines = toml.bytes().take(offset).filter(|&byte| byte == b'\n');
        InvalidManifest {
            path: path.to_owned(),
            line: earlier_lines.count() + 1,
            problem: error.message().trim_end().to_owned(),
        }
    })
}

/// The `metadata` tables of a manifest, each read as a `T`.
#[derive(Deserialize)]
pub(crate) struct Tables<T> {
    workspace: Option<Section<T>>,
    package: Option<Section<T>>,
}

#[derive(Deserialize)]
struct Section<T> {
    metadata: Option<T>,
}

impl<T> Tables<T> {
    /// Takes `[workspace.metadata]`.
    pub(crate) fn of_workspace(&mut self) -> Option<T> {
        self.workspace.take()?.metadata
    }

    /// Takes `[package.metadata]`.
    pub(crate) fn of_package(&mut self) -> Option<T> {
        self.package.take()?.metadata
    }
}

/// The targets that a manifest declares.
#[derive(Deserialize)]
pub(crate) struct Targets {
    lib: Option<Target>,
    #[serde(default)]
    bin: Vec<Target>,
    #[serde(default)]
    test: Vec<Target>,
    #[serde(default)]
    bench: Vec<Target>,
    #[serde(default)]
    example: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: Option<String>,
    harness: Option<bool>,
}

impl Targets {
    /// Whether a target has `harness = false`, and so its own `main`.
    pub(crate) fn has_own_harness(&self, kind: TargetKind, name: &str) -> bool {
        let is_named = |target: &&Target| target.name.as_deref() == Some(name);
        let target = match kind {
            TargetKind::Lib => self.lib.as_ref(),
            TargetKind::Bin => self.bin.iter().find(is_named),
            TargetKind::Test => self.test.iter().find(is_named),
            TargetKind::Bench => self.bench.iter().find(is_named),
            TargetKind::Example => self.example.iter().find(is_named),
        };
        target.is_some_and(|target| target.harness == Some(false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(toml: &str) -> Result<Targets, InvalidManifest> {
        parse(toml, Path::new("Cargo.toml"))
    }

    #[test]
    fn only_the_target_that_says_so_has_its_own_harness() {
        let targets = targets("[[test]]\nname = 'ui'\nharness = false").unwrap();
        assert!(targets.has_own_harness(TargetKind::Test, "ui"));
        assert!(!targets.has_own_harness(TargetKind::Test, "api"));
        assert!(!targets.has_own_harness(TargetKind::Bench, "ui"));
    }

    #[test]
    fn an_error_names_the_file_and_the_line() {
        let error = targets("[lib]\n\nharness = 'no'").err().unwrap();
        assert!(error.to_string().starts_with("Cargo.toml:3: "), "{error}");
    }
}
