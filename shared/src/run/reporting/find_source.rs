//! Finding the file that `--show` names.

use std::path::{Path, PathBuf};

use crate::coverage::Report;
use crate::system::text::shell_word;
use crate::system::{InputError, Result};
use crate::workspace::Workspace;

#[derive(Debug, thiserror::Error)]
enum ShowError {
    #[error("cannot show {}: it is not among the files that were measured", path.display())]
    UnknownFile { path: PathBuf },
    #[error("cannot show {file}, which is left out: {rule}")]
    LeftOut { file: String, rule: String },
    #[error("cannot show {file}: its source is not here")]
    NoSource { file: String },
}

impl InputError for ShowError {
    fn help(&self) -> Option<String> {
        match self {
            Self::UnknownFile { path } if path.is_file() => Some(format!(
                "`cargo cov report --explain {}` says why",
                shell_word(&path.to_string_lossy())
            )),
            Self::UnknownFile { .. } => {
                Some("ask again with `cargo cov report --show FILE`, which runs no test".to_owned())
            }
            Self::LeftOut { .. } => None,
            Self::NoSource { .. } => Some("--text gives its counts alone".to_owned()),
        }
    }
}

impl<'a> Report<'a> {
    /// Finds a file that can be shown with its source, and returns its path in the repository.
    ///
    /// `path` may be relative to the current folder, the repository or the workspace. Failing
    /// those, it may be the end of exactly one file's path.
    pub fn find_source(&self, workspace: &Workspace, path: &Path) -> Result<&'a str> {
        let mut keys: Vec<_> = self.files.iter().map(|file| file.key).collect();
        keys.extend(self.left_out.keys());
        let Some(key) = workspace.find_file(path, &keys)? else {
            let path = path.to_owned();
            return Err(ShowError::UnknownFile { path }.into());
        };
        let file = key.to_owned();
        if let Some(rule) = self.left_out.get(key) {
            let rule = rule.to_string();
            return Err(ShowError::LeftOut { file, rule }.into());
        }
        let mut files = self.files.iter();
        if !files.any(|file| file.key == key && file.source.is_some()) {
            return Err(ShowError::NoSource { file }.into());
        }
        Ok(key)
    }
}
