//! What `cargo metadata` leaves out of a manifest, or gives without line numbers.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::system::{Error, Result, files, limits, text};

/// A manifest, of which only the `metadata` tables are read.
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
    /// `[workspace.metadata]` and `[package.metadata]`.
    pub(crate) fn into_parts(self) -> [Option<T>; 2] {
        [self.workspace, self.package].map(|section| section?.metadata)
    }
}

/// An error names the file and the line.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let saved = files::read_text(path, limits::SOURCE_LIMIT)?;
    let toml = text::without_bom(&saved);
    toml_edit::de::from_str(toml).map_err(|error| {
        let before = &toml.as_bytes()[..error.span().map_or(0, |span| span.start.min(toml.len()))];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Error::input(format!(
            "{}:{line}: {}",
            path.display(),
            error.message().trim_end()
        ))
    })
}

/// The targets of a manifest.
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
    pub(crate) fn has_own_harness(&self, kind: &str, name: &str) -> bool {
        let named = match kind {
            "bin" => &self.bin,
            "test" => &self.test,
            "bench" => &self.bench,
            "example" => &self.example,
            _ => {
                return self
                    .lib
                    .as_ref()
                    .is_some_and(|lib| lib.harness == Some(false));
            }
        };
        named
            .iter()
            .any(|target| target.name.as_deref() == Some(name) && target.harness == Some(false))
    }
}
