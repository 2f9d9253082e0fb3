//! Which snapshots are proven unused. In any doubt, one is kept and the doubt is named.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::Snapshots;
use super::find::is_snapshot;
use super::journal::{Change, Step};
use super::naming::SnapshotProducers;
use super::pending::data_path;
use super::snap_file::SnapFile;
use crate::build::Suite;
use crate::system::paths::file_name;
use crate::system::{Result, files, limits, text};
use crate::workspace::Package;

/// What a run showed.
pub(super) struct Evidence<'a> {
    pub(super) filtered: bool,
    /// The suites in which every test ran and passed.
    pub(super) whole: Vec<&'a Suite>,
    pub(super) referenced: BTreeSet<PathBuf>,
}

/// The snapshots that no test referred to.
#[derive(Default)]
#[non_exhaustive]
pub struct Unused {
    pub proven: Vec<PathBuf>,
    /// Each with the reason.
    pub kept: Vec<(PathBuf, String)>,
}

impl Snapshots<'_> {
    pub(super) fn unused(&self, evidence: &Evidence<'_>) -> Result<Unused> {
        // A snapshot may be referred to through a link.
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let referenced: BTreeSet<_> = evidence.referenced.iter().map(|path| real(path)).collect();
        let (mut unused, mut namers) = (Unused::default(), None);
        for path in self
            .walk(is_snapshot)
            .into_iter()
            .filter(|path| !referenced.contains(&real(path)))
        {
            let Ok(saved) = files::read_text(&path, limits::SIZE_LIMIT) else {
                continue;
            };
            // Other tools have files with these endings too.
            let Some(file) =
                SnapFile::with_header(&saved).filter(|file| file.field("source").is_some())
            else {
                continue;
            };
            let doubt = match self.package_of(&path) {
                Some(package) => incomplete(package, &path, evidence).or_else(|| {
                    let namers: &SnapshotProducers = namers.get_or_insert_with(|| {
                        SnapshotProducers::read(Vec::from_iter(
                            self.walk(|name| name.ends_with(".rs")),
                        ))
                    });
                    namers.could_make(&path, &file).map(|(source, line)| {
                        format!("{}:{line} could make it", self.shown(source))
                    })
                }),
                None => Some("it is in no package".to_owned()),
            };
            match doubt {
                Some(doubt) => unused.kept.push((path, doubt)),
                None => unused.proven.push(path),
            }
        }
        Ok(unused)
    }

    /// Deletes snapshots and their data files, as one entry of the journal.
    pub fn prune(&self, paths: &[PathBuf]) -> Result<()> {
        let _lock = self.lock()?;
        self.finish_interrupted()?;
        let mut steps = Vec::new();
        for path in paths {
            let header = Change::to(path.clone(), None)?;
            let data = data_path(
                &SnapFile::parse(&String::from_utf8_lossy(
                    header.before.as_deref().unwrap_or_default(),
                )),
                path,
            );
            steps.push(Step::new(
                std::iter::once(Ok(header))
                    .chain(data.map(|data| Change::to(data, None)))
                    .collect::<Result<_>>()?,
            ));
        }
        self.carry_out(
            format!("prune of {}", text::counted(paths.len(), "snapshot")),
            steps,
        )?
        .0
        .into_iter()
        .collect()
    }
}

/// Why the run does not speak for a snapshot, if it does not.
fn incomplete(package: &Package, path: &Path, evidence: &Evidence<'_>) -> Option<String> {
    if !package.selected {
        return Some(format!("its package, {}, was not selected", package.name));
    }
    if evidence.filtered {
        return Some("not all tests were run".to_owned());
    }
    // Each thing that has tests: how it is selected, and what its snapshots' names start with.
    let mut owners: HashMap<Vec<String>, String> = HashMap::new();
    for target in package
        .targets
        .iter()
        .filter(|target| !target.is_custom_build())
    {
        let (selector, prefix) = (
            crate::build::selector(target),
            format!("{}__", target.name.replace('-', "_")),
        );
        let is_named = file_name(path).starts_with(&prefix);
        owners.extend((target.test || is_named).then_some((selector, prefix)));
        owners.extend(
            target
                .doctest
                .then(|| (vec!["--doc".to_owned()], "doctest_".to_owned())),
        );
    }
    if owners
        .values()
        .any(|prefix| file_name(path).starts_with(prefix))
    {
        owners.retain(|_, prefix| file_name(path).starts_with(&*prefix));
    }
    let ran_whole = |selector: &Vec<String>| {
        evidence
            .whole
            .iter()
            .any(|suite| suite.package == package.name && suite.selector == *selector)
    };
    let short = owners
        .keys()
        .filter(|selector| !ran_whole(selector))
        .min()?;
    Some(format!(
        "not every test of `{}` ran and passed",
        short.join(" ")
    ))
}
