//! What `Cargo.lock` says about which packages depend on the user's own.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;

use crate::system::files;

#[derive(Deserialize)]
struct LockFile {
    package: Vec<LockedPackage>,
}

#[derive(Deserialize)]
struct LockedPackage {
    name: String,
    /// A package in a folder of the user's has none.
    source: Option<String>,
    /// Each is a name, which a version and a source may follow.
    #[serde(default)]
    dependencies: Vec<String>,
}

/// The names of the local packages, and of all that depend on one, as a `[patch]` can make them.
///
/// It is `None` if the workspace at `root` has no lock file that can be read.
pub(crate) fn packages_with_local_code(root: &Path) -> Option<BTreeSet<String>> {
    in_lock_file(&files::read_source(&root.join("Cargo.lock")).ok()?)
}

fn in_lock_file(text: &str) -> Option<BTreeSet<String>> {
    let lock: LockFile = toml_edit::de::from_str(text).ok()?;
    let mut names = BTreeSet::new();
    loop {
        let known = names.len();
        for package in &lock.package {
            let mut dependencies = package.dependencies.iter();
            let uses_one = dependencies
                .any(|dependency| names.contains(dependency.split(' ').next().unwrap_or_default()));
            if package.source.is_none() || uses_one {
                names.insert(package.name.clone());
            }
        }
        if names.len() == known {
            return Some(names);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_published_package_has_local_code_if_it_leads_to_a_patched_one() {
        let text = r#"package = [
            { name = "far", source = "registry", dependencies = ["near 1.0.0"] },
            { name = "near", source = "registry", dependencies = ["own"] },
            { name = "other", source = "registry" },
            { name = "own", dependencies = ["other"] },
        ]"#;
        let names = in_lock_file(text).unwrap();
        assert_eq!(Vec::from_iter(names), ["far", "near", "own"]);
    }
}
