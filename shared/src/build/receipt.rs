//! The note that our wrapper leaves for each crate that it has instrumented.
//!
//! A crate with no functions looks the same whether it was instrumented or not, so its files cannot
//! tell.

use std::path::{Path, PathBuf};

use crate::system::{IoContext, Result, files};

/// This variable has another value in each build, which the wrapper writes in its receipts.
pub(super) const BUILD_TOKEN: &str = "COVSNAP_BUILD_TOKEN";

/// The receipt of one crate, which may or may not have been written.
pub(super) struct Receipt {
    path: PathBuf,
}

impl Receipt {
    pub(super) fn of(build_folder: &Path, package: &str, target: &str) -> Self {
        let name = format!("{package}.{}", target.replace('-', "_"));
        let path = build_folder.join("receipts").join(name);
        Self { path }
    }

    /// A library and its tests may write at once, but they write the same, so this needs no rename.
    pub(super) fn write(&self) -> Result<()> {
        if let Some(folder) = self.path.parent() {
            files::create_folder(folder)?;
        }
        let token = std::env::var(BUILD_TOKEN).unwrap_or_default();
        std::fs::write(&self.path, token).during("write", &self.path)
    }

    pub(super) fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Whether it was written in the build that had this token.
    pub(super) fn is_from(&self, token: &str) -> bool {
        files::read(&self.path).is_ok_and(|bytes| bytes == token.as_bytes())
    }
}
