//! Takes down the settings and the files that any test can depend on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cargo_metadata::PackageId;
use ignore::WalkBuilder;
use rayon::prelude::*;

use super::instrumented_build::InstrumentedBuild;
use super::project_settings::SettingsReader;
use crate::affected::{BuiltBinary, DataFile, Project, SourceTexts, State};
use crate::build::{Inputs, watched_by_script};
use crate::llvm::Binary;
use crate::profiles::Sources;
use crate::run::session::TestRunner;
use crate::system::files::{self, FileStamp};
use crate::system::{Digest, Digester, Result, limits, os, paths};
use crate::workspace::{Package, ProjectFiles};

/// The longest tick of a file system's clock. Two saves within one tick get the same stamp.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// Reads the project's state after a build.
pub(super) struct ProjectReader<'a> {
    pub(super) built: &'a InstrumentedBuild<'a>,
    pub(super) harness: &'a TestRunner<'a>,
    /// The state in the last index, which saves reading unchanged files again.
    pub(super) earlier: Option<&'a State>,
    pub(super) observes_reads: bool,
    /// Whether a test that is run or carried over may have reads that are not known.
    pub(super) needs_data: bool,
}

impl ProjectReader<'_> {
    /// Reads the project. `outputs` are the paths that this run's reports go to.
    pub(super) fn read(
        &self,
        sources: &Sources<'_>,
        outputs: &[PathBuf],
        flags: &str,
    ) -> Result<Project> {
        let workspace = self.built.session.workspace;
        let mut outputs: BTreeSet<_> = outputs.iter().map(|it| workspace.relative(it)).collect();
        if let Some(earlier) = self.earlier {
            outputs.extend(earlier.outputs.iter().cloned());
        }
        let taken = SystemTime::now();
        let inputs = Inputs::of(&self.built.build.artifacts, &workspace.root);

        let mut source_files = sources.files();
        source_files.sort_unstable_by_key(|file| file.path);
        let mut all_sources = Digester::default();
        let mut texts = SourceTexts::new();
        for file in source_files {
            let key = workspace.relative(file.path);
            all_sources.add(format!("{key} {}\n", file.text.len()).as_bytes());
            all_sources.add(file.text.as_bytes());
            if inputs.files.contains(file.path) {
                texts.insert(key, file.text.to_owned());
            }
        }

        for (key, manifest) in self.data(self.manifests()) {
            all_sources.add(format!("{key} {}\n", manifest.digest).as_bytes());
        }

        let mut data_files = BTreeSet::new();
        if self.needs_data {
            // Git often ignores these files.
            data_files.extend([".env", "Cargo.lock"].map(|name| workspace.root.join(name)));
            let outputs = outputs.iter().map(|key| workspace.repository.join(key));
            data_files.extend(ProjectFiles::find(workspace, &outputs.collect()).files);
            data_files.extend(self.build_script_files());
            data_files.retain(|path| !texts.contains_key(&workspace.relative(path)));
        }
        let settings = SettingsReader {
            built: self.built,
            harness: self.harness,
            texts: &texts,
            compiled_variables: &inputs.variables,
        };
        let state = State {
            taken,
            settings: settings.read(flags),
            suite_variables: settings.suite_variables(),
            observes_reads: self.observes_reads,
            cargo_files: self.data(&self.cargo_files() | &self.files_of_published_scripts()),
            data: self.data(data_files),
            sources: all_sources.finish(),
            binaries: self.binaries()?,
            outputs,
        };
        Ok(Project { texts, state })
    }

    /// The files that the build scripts of local packages have written.
    fn build_script_files(&self) -> BTreeSet<PathBuf> {
        let mut written = BTreeSet::new();
        for script in &self.built.build.scripts {
            if is_local(&script.package_id) {
                written.extend(files_below(script.out_dir.as_ref()));
            }
        }
        written
    }

    /// The project's files that the build scripts of published packages say they read.
    ///
    /// Those packages have no fingerprints, so nothing else would show that they were built again.
    fn files_of_published_scripts(&self) -> BTreeSet<PathBuf> {
        let workspace = self.built.session.workspace;
        let mut found = BTreeSet::new();
        for script in &self.built.build.scripts {
            if is_local(&script.package_id) {
                continue;
            }
            for path in watched_by_script(script.out_dir.as_ref()) {
                if path.starts_with(&workspace.repository) && !workspace.is_build_output(&path) {
                    found.extend(files_below(&path));
                }
            }
        }
        found
    }

    /// The files that configure cargo. They matter even if git ignores them, or they are outside
    /// the repository.
    fn cargo_files(&self) -> BTreeSet<PathBuf> {
        let current_folder = std::env::current_dir().unwrap_or_default();
        let mut config_folders: Vec<PathBuf> = current_folder
            .ancestors()
            .map(|folder| folder.join(".cargo"))
            .collect();
        if let Some(home) = std::env::var_os("CARGO_HOME") {
            config_folders.push(home.into());
        }

        let mut paths = BTreeSet::new();
        for folder in config_folders {
            paths.insert(folder.join("config.toml"));
            paths.insert(folder.join("config"));
        }
        paths
    }

    /// The manifests of the workspace. What they do to a test shows in its code and its variables.
    fn manifests(&self) -> BTreeSet<PathBuf> {
        let workspace = self.built.session.workspace;
        let mut paths: BTreeSet<_> = workspace.members().map(Package::manifest).collect();
        paths.insert(workspace.root.join("Cargo.toml"));
        paths
    }

    /// What is known of each of these files that exists.
    fn data(&self, paths: BTreeSet<PathBuf>) -> BTreeMap<String, DataFile> {
        let workspace = self.built.session.workspace;
        let earlier = self.earlier;
        let entries = paths.into_par_iter().filter_map(|path| {
            let key = workspace.relative(&path);
            let stamp = FileStamp::of(&path)?;
            let digest = earlier
                .and_then(|state| recorded_digest(state, &key, stamp))
                .unwrap_or_else(|| file_digest(&path));
            let rights = os::owners_rights(&path.metadata().ok()?);
            Some((
                key,
                DataFile {
                    stamp,
                    digest,
                    rights,
                },
            ))
        });
        entries.collect()
    }

    /// The value of [`State::binaries`].
    fn binaries(&self) -> Result<BTreeMap<String, BuiltBinary>> {
        let keys = self.built.binary_keys();
        let mut binaries = BTreeMap::new();
        for path in self.built.binaries() {
            let binary = BuiltBinary {
                identity: binary_identity(&path)?,
                file_name: paths::file_name(&path).to_owned(),
            };
            binaries.insert(keys.of(&path), binary);
        }
        Ok(binaries)
    }
}

/// The files in a folder and its subfolders, or the one file at a path.
fn files_below(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkBuilder::new(path).standard_filters(false).build();
    let paths = walk.flatten().map(|entry| entry.into_path());
    paths.filter(|path| path.is_file())
}

/// Whether a package is in a folder of the user's, and not from a registry or from git.
fn is_local(package: &PackageId) -> bool {
    package.repr.contains("path+file:")
}

/// The digest that an earlier state has for a data file, if its stamp proves it unchanged.
fn recorded_digest(earlier: &State, key: &str, stamp: FileStamp) -> Option<Digest> {
    let recorded = earlier.data.get(key)?;
    let had_settled = stamp.modified + CLOCK_TICK < earlier.taken;
    (had_settled && recorded.stamp == stamp).then_some(recorded.digest)
}

/// The digest of a value's `Debug` form.
fn debug_digest(value: &impl std::fmt::Debug) -> Digest {
    Digest::of(format!("{value:?}"))
}

/// The digest of a file's contents, or of its stamp if it is too large or cannot be read.
fn file_digest(path: &Path) -> Digest {
    let stamp = FileStamp::of(path);
    if stamp.is_some_and(|stamp| stamp.size <= limits::SOURCE_LIMIT)
        && let Ok(bytes) = files::read(path)
    {
        return Digest::of(bytes);
    }
    debug_digest(&stamp)
}

/// The digest of a binary's build id, which a rebuild from the same source leaves as it was.
///
/// A binary without a build id is known by its stamp.
fn binary_identity(path: &Path) -> Result<Digest> {
    let bytes = files::map(path)?;
    let binary = Binary::parse(&bytes).ok();
    Ok(match binary.and_then(|binary| binary.linker_id()) {
        Some(id) => Digest::of(id.to_string()),
        None => debug_digest(&FileStamp::of(path)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recorded_digest_is_trusted_only_for_a_stamp_that_had_settled() {
        let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        let stamp = |seconds| FileStamp {
            size: 1,
            modified: at(seconds),
        };
        let is_trusted = |recorded: FileStamp, now: FileStamp| {
            let file = DataFile {
                stamp: recorded,
                digest: Digest::of("text"),
                rights: 0,
            };
            let earlier = State {
                taken: at(100),
                data: BTreeMap::from([("data.txt".to_owned(), file)]),
                ..State::empty()
            };
            recorded_digest(&earlier, "data.txt", now).is_some()
        };
        assert!(is_trusted(stamp(50), stamp(50)));
        assert!(!is_trusted(stamp(50), stamp(60)));
        assert!(!is_trusted(stamp(99), stamp(99)));
    }
}
