//! Writing a project's first floors into its manifest.

use std::path::{Path, PathBuf};

use crate::coverage::{CovTable, Report, features_line, floors_line};
use crate::system::{InputError, Result, files, limits};
use crate::workspace::Workspace;

#[derive(Debug, thiserror::Error)]
enum FloorsError {
    #[error("{} is not valid TOML", path.display())]
    NotToml { path: PathBuf },
    #[error("no line was measured, so there is no figure for a floor")]
    NothingMeasured,
    #[error("cannot add to the `cov` table of {}, because it is written inline", path.display())]
    InlineTable { path: PathBuf, lines: String },
}

impl InputError for FloorsError {
    fn help(&self) -> Option<String> {
        match self {
            Self::InlineTable { lines, .. } => Some(format!("add these keys to it: {lines}")),
            Self::NotToml { .. } | Self::NothingMeasured => None,
        }
    }
}

/// The manifest at the root of a workspace, which `cargo cov set-up` gives its floors.
pub struct RootManifest {
    path: PathBuf,
    has_one_package: bool,
}

impl RootManifest {
    /// Finds it, and reads nothing yet.
    pub fn of(workspace: &Workspace) -> Self {
        Self {
            path: workspace.root.join("Cargo.toml"),
            has_one_package: workspace.packages.len() == 1,
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it says which features to measure.
    pub fn chooses_features(&self) -> Result<bool> {
        Ok(self.table(&self.read()?)?.chooses_features())
    }

    /// Adds floors at the figures of a report on the whole workspace, and the keys that make a bare
    /// `cargo cov` measure the same. The report is of all features, or of `only_features`.
    ///
    /// Returns the table's header and the new lines, or `None` if there are floors already.
    pub fn add_floors(
        &self,
        report: &Report<'_>,
        only_features: Option<&[String]>,
    ) -> Result<Option<String>> {
        let manifest = self.read()?;
        let table = self.table(&manifest)?;
        if table.has("fail-under") {
            return Ok(None);
        }
        let totals = report.totals();
        if totals.lines.total == 0 {
            return Err(FloorsError::NothingMeasured.into());
        }

        let mut lines = Vec::new();
        if !self.has_one_package && !table.has("workspace") {
            lines.push("workspace = true".to_owned());
        }
        if !table.chooses_features() {
            lines.push(features_line(only_features));
        }
        lines.push(floors_line(totals));

        let Some(text) = table.with_lines(&lines) else {
            let path = self.path.clone();
            let lines = lines.join(", ");
            return Err(FloorsError::InlineTable { path, lines }.into());
        };
        files::write_file(&self.path, text.as_bytes())?;
        Ok(Some(format!("{}\n{}\n", table.header(), lines.join("\n"))))
    }

    fn read(&self) -> Result<String> {
        files::read_text(&self.path, limits::SOURCE_LIMIT)
    }

    fn table<'a>(&self, manifest: &'a str) -> Result<CovTable<'a>, FloorsError> {
        CovTable::find(manifest, self.has_one_package).ok_or_else(|| FloorsError::NotToml {
            path: self.path.clone(),
        })
    }
}
