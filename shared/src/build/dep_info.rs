//! What rustc says that it read, from the `.d` file beside each artifact.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::Artifact;

use crate::system::files::{self, FileStamp};
use crate::system::paths;

/// The files and variables that went into a build.
#[derive(Default)]
pub(crate) struct Inputs {
    pub(crate) files: BTreeSet<PathBuf>,
    /// Each `NAME=VALUE` that `env!` and `option_env!` looked at.
    pub(crate) variables: BTreeSet<String>,
}

impl Inputs {
    /// The inputs of the artifacts that are not from a registry or from git.
    ///
    /// `root` is the folder in which cargo runs rustc for them.
    pub(crate) fn of(artifacts: &[Artifact], root: &Path) -> Self {
        let mut inputs = Self::default();
        for artifact in artifacts {
            if !artifact.package_id.repr.contains("path+file:") {
                continue;
            }
            for file in &artifact.filenames {
                for dep_info in dep_info_files(file.as_ref()) {
                    if let Ok(text) = files::read_source(&dep_info) {
                        inputs.add(&text, root);
                    }
                }
            }
        }
        inputs
    }

    /// Adds one `.d` file, which is in the syntax of make.
    fn add(&mut self, dep_info: &str, root: &Path) {
        for line in dep_info.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                self.variables.insert(variable.to_owned());
            } else if !line.starts_with('#')
                && let Some((_, inputs)) = line.split_once(": ")
            {
                // No path holds a NUL, so one can stand in for an escaped space.
                for word in inputs.replace("\\ ", "\0").split_whitespace() {
                    let path = root.join(word.replace('\0', " "));
                    self.files.insert(files::resolve_dots(&path));
                }
            }
        }
    }
}

/// The `.d` files that may describe an artifact.
///
/// Cargo gives some artifacts a second name, without the hash. The `.d` file is beside the hashed
/// name, which is found by having the same stamp.
fn dep_info_files(artifact: &Path) -> Vec<PathBuf> {
    let folder = artifact.parent().unwrap_or(artifact);
    let deps = folder.join("deps");
    let own = dep_info_beside(artifact);
    if own.exists() && !deps.exists() {
        return vec![own];
    }

    let name = paths::file_name(artifact).replace('-', "_");
    let stem = name.split('.').next().unwrap_or_default();
    let stamp = FileStamp::of(artifact);
    let mut found = Vec::new();
    for other in [files::entries(folder), files::entries(&deps)].concat() {
        if paths::file_name(&other).starts_with(stem) && FileStamp::of(&other) == stamp {
            found.push(dep_info_beside(&other));
        }
    }
    found
}

fn dep_info_beside(artifact: &Path) -> PathBuf {
    let mut stem = artifact
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or_default();
    let is_library = artifact.extension().is_some_and(|end| end != "exe");
    if is_library {
        stem = stem.strip_prefix("lib").unwrap_or(stem);
    }
    artifact.with_file_name(format!("{stem}.d"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(dep_info: &str) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.add(dep_info, Path::new("/app"));
        inputs
    }

    #[test]
    fn paths_are_made_absolute_and_may_hold_spaces() {
        let inputs = parse("out.d: src/a\\ b.rs src/../data.txt\n\nsrc/a\\ b.rs:\n");
        let expected = ["/app/data.txt", "/app/src/a b.rs"].map(PathBuf::from);
        assert_eq!(inputs.files, BTreeSet::from(expected));
    }

    #[test]
    fn a_variable_is_no_file() {
        let inputs = parse("# env-dep:GREETING=hello: world\n");
        assert_eq!(Vec::from_iter(inputs.variables), ["GREETING=hello: world"]);
        assert!(inputs.files.is_empty());
    }

    #[test]
    fn only_a_library_loses_its_lib_prefix() {
        let check = |artifact, expected| {
            assert_eq!(dep_info_beside(Path::new(artifact)), Path::new(expected));
        };
        check("deps/libdemo-01.rlib", "deps/demo-01.d");
        check("deps/librarian-01", "deps/librarian-01.d");
        check("deps/librarian-01.exe", "deps/librarian-01.d");
    }
}
