//! What cargo keeps where in a build folder. Only this file and `seed` know that.
//!
//! A profile's folder has either `.fingerprint/PACKAGE-HASH` or `build/PACKAGE/HASH/fingerprint`.

use std::path::{Path, PathBuf};

use crate::system::paths::file_name;
use crate::system::{Result, files};

/// Makes cargo compile these packages again, for every profile and target below a folder.
///
/// The fingerprints' folders stay, empty. That keeps seeding from putting older files in their
/// place, which would leave the packages that use them looking fresh.
pub(super) fn mark_stale(folder: &Path, packages: &[&str]) -> Result<()> {
    for entry in files::entries(folder) {
        match file_name(&entry) {
            ".fingerprint" | "build" => {
                for fingerprint in fingerprints_in(&entry, packages) {
                    files::empty_folder(&fingerprint)?;
                }
            }
            "deps" | "incremental" => {}
            _ if entry.is_symlink() => {}
            _ => mark_stale(&entry, packages)?,
        }
    }
    Ok(())
}

/// The packages' fingerprints in a `.fingerprint` or a `build` folder.
fn fingerprints_in(folder: &Path, packages: &[&str]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    if file_name(folder) == ".fingerprint" {
        found = files::entries(folder);
        found.retain(|unit| packages.contains(&HashedName::of(unit).name));
        return found;
    }
    for package in packages {
        for unit in files::entries(&folder.join(package)) {
            found.push(unit.join("fingerprint"));
        }
    }
    found.retain(|fingerprint| fingerprint.is_dir());
    found
}

/// Whether a program below a build folder is a build script, and not just named like one.
pub(crate) fn is_build_script(program: &Path, build_folder: &Path) -> bool {
    let name = file_name(program).replace('-', "_");
    let Some(grandparent) = program.ancestors().nth(2) else {
        return false;
    };
    if !name.starts_with("build_script_") {
        return false;
    }
    if file_name(grandparent) == "build" && grandparent != build_folder {
        return true;
    }
    // A fingerprint's name starts with the kind of its target.
    let fingerprints = files::entries(&grandparent.join("fingerprint"));
    fingerprints
        .iter()
        .any(|path| file_name(path).starts_with("build-script-"))
}

/// The paths for whose change a build script has asked to be run again.
pub(crate) fn watched_by_script(out_dir: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    // Each layout keeps what the script printed in one of these.
    for name in ["output", "run/stdout"] {
        let printed = files::read_source(&out_dir.with_file_name(name)).unwrap_or_default();
        for line in printed.lines() {
            let instruction = line.strip_prefix("cargo:").unwrap_or_default();
            let path = instruction
                .trim_start_matches(':')
                .strip_prefix("rerun-if-changed=");
            paths.extend(path.map(PathBuf::from));
        }
    }
    paths
}

/// The target that a file below a build folder was made for, or `None` for the host.
pub(super) fn triple_of<'a>(file: &'a Path, build_folder: &Path) -> Option<&'a str> {
    let first = file.strip_prefix(build_folder).ok()?.iter().next()?;
    // The host's profiles are at the top, and cargo locks the folder of each profile.
    let is_profile = build_folder.join(first).join(".cargo-lock").exists();
    first.to_str().filter(|_| !is_profile)
}

/// The parts of a file name such as `serde-json-0123abcd.rlib`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct HashedName<'a> {
    pub(super) name: &'a str,
    pub(super) hash: &'a str,
}

impl<'a> HashedName<'a> {
    pub(super) fn of(path: &'a Path) -> Self {
        let (name, rest) = file_name(path).rsplit_once('-').unwrap_or_default();
        let hash = rest.split('.').next().unwrap_or_default();
        Self { name, hash }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_follows_the_last_dash() {
        let check = |path, name, hash| {
            assert_eq!(HashedName::of(Path::new(path)), HashedName { name, hash });
        };
        check(".fingerprint/async-trait-01ab", "async-trait", "01ab");
        check("deps/libserde-01ab.rlib", "libserde", "01ab");
        check("deps/notes.txt", "", "");
    }

    #[test]
    fn a_script_watches_the_paths_of_either_form_of_instruction() {
        let folder = tempfile::tempdir().unwrap();
        let printed = "cargo:rerun-if-changed=a\ncargo::rerun-if-changed=/b\nrerun-if-changed=c\n";
        std::fs::write(folder.path().join("output"), printed).unwrap();
        let watched = watched_by_script(&folder.path().join("out"));
        assert_eq!(watched, ["a", "/b"].map(PathBuf::from));
    }

    #[test]
    fn a_build_script_is_known_by_its_place_and_not_by_its_name_alone() {
        let folder = Path::new("/app/target/cov/build");
        let check = |path| is_build_script(&folder.join(path), folder);
        assert!(check("debug/build/demo-01ab/build-script-build"));
        assert!(!check("debug/build-script-utils"));
        assert!(!check("debug/deps/build_script_utils-01ab"));
    }
}
