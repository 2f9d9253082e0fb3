//! Copying the ordinary build's dependencies, so that they are not compiled twice.
//!
//! This is the only file that knows cargo's layout. Cargo's own freshness check judges what is copied, so a failure
//! here costs a rebuild and nothing else.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::system::files;
use crate::system::paths::file_name;
use crate::workspace::Workspace;

/// `from` and `to` are the folders of one profile, such as `target/debug`.
pub(super) fn copy_dependencies(workspace: &Workspace, from: &Path, to: &Path) {
    // A build that is under way has half-written files.
    let locks = [".cargo-lock", ".cargo-build-lock"].map(|name| File::open(from.join(name)).ok());
    if locks
        .iter()
        .flatten()
        .any(|lock| lock.try_lock_shared().is_err())
    {
        return;
    }
    let members: HashSet<_> = workspace
        .packages
        .iter()
        .map(|package| package.name.as_str())
        .collect();
    let copy = Copy { from, to };
    copy.flat_layout(&members);
    copy.package_layout(&members);
}

struct Copy<'a> {
    from: &'a Path,
    to: &'a Path,
}

impl Copy<'_> {
    /// `.fingerprint/PACKAGE-HASH`, `build/PACKAGE-HASH` and `deps/CRATE-HASH.*`.
    fn flat_layout(&self, members: &HashSet<&str>) {
        let mut units = files::entries(&self.from.join(".fingerprint"));
        units.retain(|unit| {
            !members.contains(split_hash(unit).0) && !self.destination(unit).exists()
        });
        if units.is_empty() {
            return;
        }
        let mut outputs: HashMap<String, Vec<PathBuf>> = HashMap::new();
        for path in ["deps", "build"]
            .iter()
            .flat_map(|folder| files::entries(&self.from.join(folder)))
        {
            outputs
                .entry(split_hash(&path).1.to_owned())
                .or_default()
                .push(path);
        }
        units.par_iter().for_each(|unit| {
            let mut outputs = outputs.get(split_hash(unit).1).into_iter().flatten();
            // The fingerprint goes last, since it vouches for the rest.
            _ = outputs
                .try_for_each(|path| copy_tree(path, &self.destination(path)))
                .and_then(|()| self.whole(unit));
        });
    }

    /// `build/PACKAGE/HASH`, with the fingerprint inside.
    fn package_layout(&self, members: &HashSet<&str>) {
        let packages = files::entries(&self.from.join("build"));
        let others = packages
            .par_iter()
            .filter(|package| !members.contains(file_name(package)));
        others
            .flat_map_iter(|package| files::entries(package))
            .for_each(|unit| {
                if !self.destination(&unit).exists() && unit.join("fingerprint").is_dir() {
                    _ = self.whole(&unit);
                }
            });
    }

    fn destination(&self, path: &Path) -> PathBuf {
        self.to.join(path.strip_prefix(self.from).unwrap_or(path))
    }

    /// Copies a folder so that it appears complete or not at all.
    fn whole(&self, folder: &Path) -> io::Result<()> {
        let destination = self.destination(folder);
        let staging = files::temporary_beside(&destination);
        copy_tree(folder, &staging)?;
        fs::rename(staging, destination)
    }
}

fn split_hash(path: &Path) -> (&str, &str) {
    let (name, rest) = file_name(path).rsplit_once('-').unwrap_or_default();
    (name, rest.split('.').next().unwrap_or_default())
}

/// Keeps modification times, which cargo compares.
fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    let found = fs::symlink_metadata(from)?;
    if found.is_dir() {
        fs::create_dir_all(to)?;
        return files::entries(from)
            .iter()
            .try_for_each(|path| copy_tree(path, &to.join(path.file_name().unwrap_or_default())));
    }
    to.parent().map(fs::create_dir_all).transpose()?;
    // What is there may be a link to the ordinary build, which must not be written through.
    _ = fs::remove_file(to);
    if found.is_symlink() {
        return crate::system::os::alias(&fs::read_link(from)?, to);
    }
    // Rustc replaces these by renaming, so the two builds can share them. Other files are rewritten in place.
    let shareable = from
        .extension()
        .is_some_and(|extension| extension == "rlib" || extension == "rmeta");
    if shareable && fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    fs::copy(from, to)?;
    File::options()
        .write(true)
        .open(to)
        .or_else(|_| File::open(to))?
        .set_modified(found.modified()?)
}
