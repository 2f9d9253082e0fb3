//! What `Cargo.lock` says about the packages whose code can change under the same version.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;

use crate::system::files;

#[derive(Deserialize)]
pub(crate) struct LockFile {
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

impl LockFile {
    /// It is `None` if the workspace at `root` has no lock file that can be read.
    pub(crate) fn read(root: &Path) -> Option<Self> {
        toml_edit::de::from_str(&files::read_source(&root.join("Cargo.lock")).ok()?).ok()
    }

    /// The names of the local packages, and of all that depend on one, as a `[patch]` can make them.
    pub(crate) fn packages_with_local_code(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        loop {
            let known = names.len();
            for package in &self.package {
                let mut dependencies = package.dependencies.iter();
                let uses_one = dependencies.any(|dependency| {
                    names.contains(dependency.split(' ').next().unwrap_or_default())
                });
                if package.source.is_none() || uses_one {
                    names.insert(package.name.as_str());
                }
            }
            if names.len() == known {
                return names;
            }
        }
    }

    /// The address and the commit of each package that comes from git.
    pub(crate) fn git_sources(&self) -> BTreeSet<&str> {
        let sources = self.package.iter().filter_map(|it| it.source.as_deref());
        sources.filter(|it| it.starts_with("git+")).collect()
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
        let lock: LockFile = toml_edit::de::from_str(text).unwrap();
        let names = lock.packages_with_local_code();
        assert_eq!(Vec::from_iter(names), ["far", "near", "own"]);
    }
}
