//! Copying another build's dependencies, so that they are not compiled twice.
//!
//! Cargo's own freshness check judges what is copied, so a failure here costs a rebuild and nothing
//! else, and is ignored. It cannot see instrumentation, so a library that has any is left behind.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::layout::HashedName;
use super::library;
use crate::system::paths::file_name;
use crate::system::{files, os};
use crate::workspace::Workspace;

/// `from` and `to` are the folders of one profile, such as `target/debug`.
pub(super) fn copy_dependencies(workspace: &Workspace, from: &Path, to: &Path) {
    // A build that is under way has half-written files, so the locks are held while copying.
    let mut locks = Vec::new();
    for name in [".cargo-lock", ".cargo-build-lock"] {
        if let Ok(lock) = File::open(from.join(name)) {
            if lock.try_lock_shared().is_err() {
                return;
            }
            locks.push(lock);
        }
    }

    let members = workspace
        .packages
        .iter()
        .map(|package| package.name.as_str())
        .collect();
    let seeder = Seeder { from, to, members };
    seeder.copy_flat_layout();
    seeder.copy_package_layout();
}

struct Seeder<'a> {
    from: &'a Path,
    to: &'a Path,
    /// The names of the packages that must not be copied, since they get instrumented.
    members: HashSet<&'a str>,
}

impl Seeder<'_> {
    /// Copies `.fingerprint/PACKAGE-HASH`, `build/PACKAGE-HASH` and `deps/CRATE-HASH.*`.
    fn copy_flat_layout(&self) {
        let mut fingerprints = files::entries(&self.from.join(".fingerprint"));
        fingerprints.retain(|fingerprint| {
            let package = HashedName::of(fingerprint).name;
            !self.members.contains(package) && !self.destination(fingerprint).exists()
        });
        if fingerprints.is_empty() {
            return;
        }

        let mut outputs_by_hash: HashMap<String, Vec<PathBuf>> = HashMap::new();
        for folder in ["deps", "build"] {
            for path in files::entries(&self.from.join(folder)) {
                let hash = HashedName::of(&path).hash.to_owned();
                outputs_by_hash.entry(hash).or_default().push(path);
            }
        }

        fingerprints.par_iter().for_each(|fingerprint| {
            let outputs = outputs_by_hash.get(HashedName::of(fingerprint).hash);
            _ = self.copy_unit(fingerprint, outputs.map_or(&[], Vec::as_slice));
        });
    }

    fn copy_unit(&self, fingerprint: &Path, outputs: &[PathBuf]) -> io::Result<()> {
        if outputs.iter().any(|path| library::is_instrumented(path)) {
            return self.leave_behind(fingerprint);
        }
        for output in outputs {
            copy_tree(output, &self.destination(output))?;
        }
        // The fingerprint goes last, since it tells cargo that the rest is there.
        self.copy_atomically(fingerprint)
    }

    /// Copies `build/PACKAGE/HASH`, which has the fingerprint inside.
    fn copy_package_layout(&self) {
        let mut packages = files::entries(&self.from.join("build"));
        packages.retain(|package| !self.members.contains(file_name(package)));
        packages.par_iter().for_each(|package| {
            for unit in files::entries(package) {
                if !self.destination(&unit).exists() && unit.join("fingerprint").is_dir() {
                    _ = self.copy_package_unit(&unit);
                }
            }
        });
    }

    fn copy_package_unit(&self, unit: &Path) -> io::Result<()> {
        let outputs = ["out", "deps"].map(|folder| files::entries(&unit.join(folder)));
        if outputs
            .concat()
            .iter()
            .any(|path| library::is_instrumented(path))
        {
            return self.leave_behind(unit);
        }
        self.copy_atomically(unit)
    }

    /// An empty folder makes cargo compile the unit, and keeps later runs from looking at it again.
    fn leave_behind(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(self.destination(folder))
    }

    fn destination(&self, path: &Path) -> PathBuf {
        self.to.join(path.strip_prefix(self.from).unwrap_or(path))
    }

    /// Copies a folder so that it appears complete or not at all.
    fn copy_atomically(&self, folder: &Path) -> io::Result<()> {
        let destination = self.destination(folder);
        let staging = files::temporary_beside(&destination);
        copy_tree(folder, &staging)?;
        fs::rename(staging, destination)
    }
}

/// Copies a file or a folder, and keeps the modification times, which cargo compares.
fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(from)?;
    if metadata.is_dir() {
        fs::create_dir_all(to)?;
        for entry in files::entries(from) {
            copy_tree(&entry, &to.join(entry.file_name().unwrap_or_default()))?;
        }
        return Ok(());
    }

    if let Some(folder) = to.parent() {
        fs::create_dir_all(folder)?;
    }
    // What is there may be a link to the ordinary build, which must not be written through.
    _ = fs::remove_file(to);
    if metadata.is_symlink() {
        return os::alias(&fs::read_link(from)?, to);
    }

    // Rustc replaces these by renaming, so the two builds can share them. Other files are rewritten
    // in place.
    let is_shareable = from
        .extension()
        .is_some_and(|extension| extension == "rlib" || extension == "rmeta");
    if is_shareable && fs::hard_link(from, to).is_ok() {
        return Ok(());
    }

    fs::copy(from, to)?;
    // A read-only file cannot be opened for writing, but its owner may still set its time.
    let copy = File::options()
        .write(true)
        .open(to)
        .or_else(|_| File::open(to))?;
    copy.set_modified(metadata.modified()?)
}
