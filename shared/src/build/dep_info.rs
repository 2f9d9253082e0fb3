//! What rustc says that it read, from the `.d` file beside each artifact.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::Artifact;

use crate::system::{files, paths};

#[derive(Default)]
pub(crate) struct Inputs {
    pub(crate) files: BTreeSet<PathBuf>,
    /// Each `NAME=VALUE` that `env!` and `option_env!` looked at.
    pub(crate) variables: BTreeSet<String>,
}

impl Inputs {
    /// Of the artifacts that are not from a registry or from git. `root` is where cargo runs rustc for them.
    pub(crate) fn of(artifacts: &[Artifact], root: &Path) -> Self {
        let mut inputs = Self::default();
        for artifact in artifacts
            .iter()
            .filter(|artifact| artifact.package_id.repr.contains("path+file:"))
        {
            let lists = artifact
                .filenames
                .iter()
                .flat_map(|file| lists_for(file.as_ref()));
            lists
                .filter_map(|list| files::read_source(&list).ok())
                .for_each(|text| inputs.add(&text, root));
        }
        inputs
    }

    fn add(&mut self, text: &str, root: &Path) {
        for line in text.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                self.variables.insert(variable.to_owned());
            } else if let Some((_, read)) = line.split_once(": ").filter(|_| !line.starts_with('#'))
            {
                let read = read.replace("\\ ", "\0");
                self.files.extend(
                    read.split_whitespace()
                        .map(|path| paths::normalize(&root.join(path.replace('\0', " ")))),
                );
            }
        }
    }
}

/// Cargo gives some files a second name, without the hash. Their list is beside the first, which has the same stamp.
fn lists_for(file: &Path) -> Vec<PathBuf> {
    let beside = |file: &Path| {
        let stem = file
            .file_stem()
            .and_then(|stem| stem.to_str())
            .unwrap_or_default();
        let is_library = file.extension().is_some_and(|extension| extension != "exe");
        file.with_file_name(format!(
            "{}.d",
            stem.strip_prefix("lib")
                .filter(|_| is_library)
                .unwrap_or(stem)
        ))
    };
    let (own, folder) = (beside(file), file.parent().unwrap_or(file));
    if own.exists() && !folder.join("deps").exists() {
        return vec![own];
    }
    let (name, stamp) = (
        paths::file_name(file).replace('-', "_"),
        files::FileStamp::of(file),
    );
    let stem = name.split('.').next().unwrap_or_default();
    let near = [folder.to_owned(), folder.join("deps")]
        .into_iter()
        .flat_map(|folder| files::entries(&folder));
    near.filter(|other| {
        paths::file_name(other).starts_with(stem) && files::FileStamp::of(other) == stamp
    })
    .map(|other| beside(&other))
    .collect()
}
