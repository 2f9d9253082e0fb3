//! What was counted, with the source that it was counted in. This is the format of a saved run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::lcov_import;
use super::segments::{line_counts, segments};
use crate::source::{LINE_LIMIT, Span};
use crate::system::{Error, Host, Result, Stored, files, limits};
use crate::workspace::Workspace;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// By their paths in the repository.
    pub(crate) files: BTreeMap<String, FileRun>,
    /// The packages that were selected.
    pub(crate) packages: BTreeSet<String>,
    pub(crate) branches: bool,
    /// A filter or a partition left tests out.
    pub(crate) partial: bool,
}

impl Stored for Run {
    const KIND: &str = "run";
    const VERSION: u32 = 1;
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileRun {
    /// As rustc saw it. An lcov file may name a file that is not here.
    pub(crate) source: Option<String>,
    pub(crate) package: Option<String>,
    /// Every way to it is through a test target, or a module that is test code or marked as left out.
    pub(crate) excluded: bool,
    /// Ordered by their regions, and no two with the same.
    pub(crate) bodies: Vec<Body>,
    pub(crate) imported: Imported,
}

/// The sum of all instantiations, in all binaries, that have the same regions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Body {
    pub(crate) name: String,
    /// The first is the entry.
    pub(crate) regions: Vec<Span>,
    pub(crate) branches: Vec<Span>,
    /// One for each region, then two for each branch. Negative ones stay until a report, so that sums are exact.
    pub(crate) counts: Vec<i64>,
}

impl Body {
    pub(crate) fn shape(&self) -> (&[Span], &[Span]) {
        (&self.regions, &self.branches)
    }

    pub(crate) fn add(&mut self, counts: &[i64]) {
        self.counts
            .iter_mut()
            .zip(counts)
            .for_each(|(sum, &count)| *sum = sum.saturating_add(count));
    }

    /// Its regions with some counts, its own or one test's.
    pub(crate) fn regions_with<'a>(
        &'a self,
        counts: &'a [i64],
    ) -> impl Iterator<Item = (Span, u64)> + 'a {
        self.regions
            .iter()
            .zip(counts)
            .map(|(&span, &count)| (span, count.max(0) as u64))
    }

    pub(crate) fn counted_branches(&self) -> impl Iterator<Item = (Span, [u64; 2])> {
        let ways = self
            .counts
            .get(self.regions.len()..)
            .unwrap_or_default()
            .as_chunks()
            .0;
        self.branches
            .iter()
            .zip(ways)
            .map(|(&span, ways): (_, &[i64; 2])| (span, ways.map(|count| count.max(0) as u64)))
    }

    pub(crate) fn is_valid(&self) -> bool {
        let spans_are_valid = self
            .regions
            .iter()
            .chain(&self.branches)
            .all(|span| span.is_valid());
        spans_are_valid
            && !self.regions.is_empty()
            && self.counts.len() == self.regions.len() + 2 * self.branches.len()
    }
}

/// Counts from lcov files, which know lines and not regions.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Imported {
    pub(crate) lines: BTreeMap<u32, u64>,
    pub(crate) functions: BTreeMap<(u32, String), u64>,
    /// By line, block and branch.
    pub(crate) branches: BTreeMap<[u32; 3], u64>,
}

/// Adds a count to a table, without overflow.
pub(crate) fn add_to<K: Ord>(table: &mut BTreeMap<K, u64>, key: K, count: u64) {
    let sum = table.entry(key).or_default();
    *sum = sum.saturating_add(count);
}

impl Run {
    /// The bytes of a saved run.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encode()
    }

    /// The sum of saved runs and lcov files.
    pub fn merge_files(paths: &[PathBuf], workspace: &Workspace, host: &dyn Host) -> Result<Self> {
        let mut sum = Self::default();
        for path in paths {
            let added = sum.add(Self::read(path, workspace)?);
            added.map_err(|file| {
                let message = format!(
                    "cannot merge {}: it was measured on different source text for {file}",
                    path.display()
                );
                Error::with_help(message, "merge only runs of the same commit")
            })?;
        }
        for (path, file) in sum.files.iter_mut() {
            lcov_import::complete(path, file, workspace, host);
        }
        // Shards are partial one by one, and are merged to be gated.
        sum.partial = false;
        Ok(sum)
    }

    fn read(path: &Path, workspace: &Workspace) -> Result<Self> {
        let bytes = files::read(path)?;
        if !bytes.starts_with(b"covsnap ") {
            return lcov_import::read(path, &bytes, workspace);
        }
        Self::from_bytes(&bytes)
            .map_err(|cause| Error::input(format!("cannot read {}: {cause}", path.display())))
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let run = Self::decode(bytes)?;
        let is_valid = |file: &FileRun| {
            let fits = file
                .source
                .as_ref()
                .is_none_or(|text| text.len() as u64 <= limits::SOURCE_LIMIT);
            fits && file.bodies.iter().all(Body::is_valid)
                && file.imported.lines.keys().all(|&line| line <= LINE_LIMIT)
        };
        if run.files.values().all(is_valid) {
            Ok(run)
        } else {
            Err("it holds a region that no source can have".to_owned())
        }
    }

    /// Fails, with nothing added, by naming a file whose text differs.
    pub(crate) fn add(&mut self, other: Self) -> Result<(), String> {
        let text = |file: &'_ FileRun| file.source.is_some();
        let differs = |(path, file): &(&String, &FileRun)| {
            self.files
                .get(*path)
                .is_some_and(|ours| text(ours) && text(file) && ours.source != file.source)
        };
        if let Some((path, _)) = other.files.iter().find(differs) {
            return Err(path.clone());
        }
        self.packages.extend(other.packages);
        self.branches |= other.branches;
        self.partial &= other.partial;
        for (path, file) in other.files {
            match self.files.get_mut(&path) {
                Some(ours) => ours.add(file),
                None => _ = self.files.insert(path, file),
            }
        }
        Ok(())
    }
}

impl FileRun {
    fn add(&mut self, other: Self) {
        // An lcov file knows nothing of modules, so it has no say in this.
        self.excluded = match (&self.source, &other.source) {
            (Some(_), Some(_)) => self.excluded && other.excluded,
            _ => self.excluded || other.excluded,
        };
        self.source = self.source.take().or(other.source);
        self.package = self.package.take().or(other.package);
        self.bodies.extend(other.bodies);
        self.bodies
            .sort_by(|a, b| (a.shape(), &a.name).cmp(&(b.shape(), &b.name)));
        self.bodies.dedup_by(|next, kept| {
            (next.shape() == kept.shape())
                .then(|| kept.add(&next.counts))
                .is_some()
        });
        other
            .imported
            .lines
            .into_iter()
            .for_each(|(key, count)| add_to(&mut self.imported.lines, key, count));
        other
            .imported
            .functions
            .into_iter()
            .for_each(|(key, count)| add_to(&mut self.imported.functions, key, count));
        other
            .imported
            .branches
            .into_iter()
            .for_each(|(key, count)| add_to(&mut self.imported.branches, key, count));
    }
}

/// The lines of a body that ran, given one set of counts for it.
pub(crate) fn lines_run(body: &Body, counts: &[i64]) -> impl Iterator<Item = u32> + use<> {
    line_counts(&segments(body.regions_with(counts).collect()))
        .into_iter()
        .filter(|&(_, count)| count > 0)
        .map(|(line, _)| line)
}
