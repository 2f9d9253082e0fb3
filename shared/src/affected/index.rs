//! What each test ran, and what the project was when it did.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::coverage::{Body, Run, lines_run};
use crate::harness::{Status, TestId};
use crate::system::files::{self, FileStamp};
use crate::system::{Digest, Error, Result, Stored, limits, paths};
use crate::workspace::Tool;
use crate::workspace::Workspace;

/// In a [`Hit`], the proc macros that ran while compiling.
pub(crate) const COMPILER: u32 = u32::MAX;

#[derive(Serialize, Deserialize)]
pub struct Index {
    pub(crate) tests: Vec<IndexedTest>,
    /// Every source file of the workspace that was compiled, test code too, by its path in the repository.
    pub(crate) files: BTreeMap<String, IndexedFile>,
    pub(crate) state: State,
    /// The whole run, encoded, for when nothing has changed.
    #[serde(with = "serde_bytes")]
    pub(crate) run: Vec<u8>,
}

impl Stored for Index {
    const KIND: &str = "index";
    const VERSION: u32 = 1;
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct IndexedTest {
    pub(crate) id: TestId,
    pub(crate) status: Status,
    /// What it ran is not all known, so no change can be said not to affect it.
    pub(crate) is_opaque: bool,
    /// Its own binary and those that it started, by their paths in the repository.
    pub(crate) binaries: Vec<String>,
}

/// All that tests depend on, besides the source files.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) taken: SystemTime,
    /// The toolchain, the flags and the environment, each under words that name it.
    pub(crate) settings: BTreeMap<String, Digest>,
    /// What the compiler read or was told, other than the workspace's modules.
    pub(crate) compiled: BTreeMap<String, Digest>,
    /// Every other file.
    pub(crate) data: BTreeMap<String, (FileStamp, Digest)>,
    pub(crate) binaries: BTreeMap<String, Digest>,
    /// Where reports have gone, which no test is taken to read.
    pub(crate) outputs: BTreeSet<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct IndexedFile {
    pub(crate) source: String,
    pub(crate) bodies: Vec<Body>,
    /// Compressed by themselves, so that a question about one file unpacks no other.
    #[serde(with = "serde_bytes")]
    hits: Vec<u8>,
}

/// One test's counts for one body.
#[derive(Serialize, Deserialize)]
pub(crate) struct Hit {
    pub(crate) test: u32,
    pub(crate) body: u32,
    pub(crate) counts: Vec<i64>,
}

impl Hit {
    pub(crate) fn append_to(&self, bytes: &mut Vec<u8>) {
        _ = postcard::to_io(self, bytes);
    }
}

impl IndexedFile {
    /// `hits` are as [`Hit::append_to`] wrote them.
    pub(crate) fn new(source: String, bodies: Vec<Body>, hits: &[u8]) -> Self {
        let mut packer =
            flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
        Self {
            source,
            bodies,
            hits: packer
                .write_all(hits)
                .and_then(|()| packer.finish())
                .unwrap_or_default(),
        }
    }

    /// `None` if they are damaged.
    pub(crate) fn visit_hits(&self, mut visit: impl FnMut(Hit, &Body)) -> Option<()> {
        let mut bytes = Vec::new();
        flate2::bufread::DeflateDecoder::new(&*self.hits)
            .take(limits::SIZE_LIMIT)
            .read_to_end(&mut bytes)
            .ok()?;
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            let (hit, after) = postcard::take_from_bytes::<Hit>(rest).ok()?;
            let body = self
                .bodies
                .get(hit.body as usize)
                .filter(|body| body.counts.len() == hit.counts.len())?;
            visit(hit, body);
            rest = after;
        }
        Some(())
    }

    /// For each test, the lines that it ran, among the bodies that are wanted.
    fn lines_by_test(&self, wanted: impl Fn(&Body) -> bool) -> BTreeMap<u32, Vec<u32>> {
        let mut lines: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        self.visit_hits(|hit, body| {
            if wanted(body) {
                lines
                    .entry(hit.test)
                    .or_default()
                    .extend(lines_run(body, &hit.counts));
            }
        });
        lines
    }
}

/// The tests that ran a line.
#[non_exhaustive]
pub struct Who<'a> {
    /// The path in the repository.
    pub file: &'a str,
    /// Each one's binary and name.
    pub tests: Vec<(&'a str, &'a str)>,
    /// A proc macro ran it while the workspace was compiled.
    pub ran_in_compiler: bool,
    /// The file is no longer as it was, so the line may now be another.
    pub has_changed: bool,
}

impl Index {
    pub(crate) fn path(workspace: &Workspace) -> PathBuf {
        workspace.state_dir(Tool::Cov).join("index")
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let is_valid = |index: &Self| {
            index
                .files
                .values()
                .flat_map(|file| &file.bodies)
                .all(Body::is_valid)
        };
        Some(Self::decode(bytes)?)
            .filter(is_valid)
            .ok_or_else(|| "it holds a region that no source can have".to_owned())
    }

    /// `None` before any run that recorded each test.
    pub fn load(workspace: &Workspace) -> Result<Option<Self>> {
        let path = Self::path(workspace);
        let index = files::read_if_present(&path)?
            .map(|bytes| Self::from_bytes(&bytes))
            .transpose();
        index.map_err(|cause| {
            Error::with_help(
                format!("cannot read {}: {cause}", path.display()),
                "`cargo cov --per-test` writes it afresh",
            )
        })
    }

    /// `path` is taken from where the user is, else from the repository, else as the end of a path.
    pub fn who(&self, workspace: &Workspace, path: &Path, line: u32) -> Result<Who<'_>> {
        let bases = [
            std::env::current_dir().unwrap_or_default(),
            workspace.repository.clone(),
            workspace.root.clone(),
        ];
        let exact = bases.iter().find_map(|base| {
            self.files
                .get_key_value(&workspace.relative(&paths::normalize(&base.join(path))))
        });
        let ending: Vec<_> = self
            .files
            .iter()
            .filter(|(key, _)| Path::new(key).ends_with(path))
            .collect();
        let Some((key, file)) = exact.or(ending.first().copied().filter(|_| ending.len() == 1))
        else {
            let help = "give the path of a source file of the workspace; if it is new, run `cargo cov --per-test` again";
            return Err(Error::with_help(
                format!(
                    "{} is not among the files that were measured",
                    path.display()
                ),
                help,
            ));
        };
        let has_changed = files::read_source(&workspace.repository.join(key))
            .ok()
            .as_ref()
            != Some(&file.source);
        let spans = || file.bodies.iter().flat_map(|body| &body.regions);
        if !spans().any(|span| span.lines().contains(&line)) {
            let nearest = spans()
                .flat_map(|span| [span.start.line, span.end.line])
                .min_by_key(|other| other.abs_diff(line));
            let help = match nearest {
                _ if has_changed => {
                    "the file has changed since the run; run `cargo cov --affected` and ask again"
                        .to_owned()
                }
                Some(nearest) => {
                    format!("try a line inside a function; the nearest is {key}:{nearest}")
                }
                None => "try a file that has functions".to_owned(),
            };
            return Err(Error::with_help(
                format!("{key}:{line} has no code that is measured"),
                help,
            ));
        }
        let mut lines =
            file.lines_by_test(|body| body.regions.iter().any(|span| span.lines().contains(&line)));
        lines.retain(|_, lines| lines.contains(&line));
        let mut tests: Vec<_> = lines
            .keys()
            .filter_map(|&test| self.tests.get(test as usize))
            .map(|test| (&*test.id.binary, &*test.id.name))
            .collect();
        tests.sort_unstable();
        Ok(Who {
            file: key,
            tests,
            ran_in_compiler: lines.contains_key(&COMPILER),
            has_changed,
        })
    }

    /// The tests of each line of a file, unless the index is of another text than the run's.
    pub(crate) fn line_tests(
        &self,
        path: &str,
        source: Option<&str>,
    ) -> BTreeMap<u32, Vec<&TestId>> {
        let mut tests: BTreeMap<u32, Vec<&TestId>> = BTreeMap::new();
        let file = self
            .files
            .get(path)
            .filter(|file| Some(&*file.source) == source);
        for (test, mut lines) in file
            .map(|file| file.lines_by_test(|_| true))
            .unwrap_or_default()
        {
            lines.sort_unstable();
            lines.dedup();
            let id = self.tests.get(test as usize).map(|test| &test.id);
            lines
                .into_iter()
                .for_each(|line| tests.entry(line).or_default().extend(id));
        }
        tests.retain(|_, ids| !ids.is_empty());
        tests
    }

    /// Whether this is the index of that very run.
    pub fn is_of(&self, run: &Run) -> bool {
        self.run == run.encode()
    }
}
