//! The harness check that notes which files each test reads, lists, looks for or runs.
//!
//! A file is looked at while the test waits to use it, so the record is of what the test saw, even
//! if the file is saved again before the run ends.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::file_reads::{FileRead, Seen, View};
use crate::build::Protocol;
use crate::harness::{Check, Launch, Probe, Subject, TestId};
use crate::snapshot::is_pending;
use crate::system::files::FileStamp;
use crate::system::os::{Access, ReadObserver, real_path};
use crate::system::{Result, paths};
use crate::workspace::Workspace;

/// What is in these says nothing of the project, and differs from one process or machine to the next.
const SYSTEM_PATHS: [&str; 4] = ["/proc", "/sys", "/dev", "/etc/ld.so.cache"];

/// Every process opens these, and they are no links to another file.
const PLAIN_SYSTEM_FILES: [&str; 2] = ["/etc/ld.so.cache", "/proc/self/maps"];

/// The loader tries these subfolders of each library folder, which is most of what a test looks for.
#[rustfmt::skip]
const PROCESSOR_FOLDERS: [&str; 8] = [
    "glibc-hwcaps", "tls", "haswell", "xeon_phi", "avx512_1", "x86_64", "aarch64", "atomics",
];

/// What these read depends on their caches, and what they build is not among our programs.
const BUILD_TOOLS: [&str; 3] = ["cargo", "rustc", "rustdoc"];

/// All that one test used.
#[derive(Default)]
pub(crate) struct TestReads {
    pub(super) files: BTreeSet<FileRead>,
    /// The programs of the build that it started. Its own binary is one only if it started that again.
    pub(super) programs: BTreeSet<PathBuf>,
    /// It started a program of any kind.
    pub(super) starts_program: bool,
    pub(super) starts_build_tool: bool,
    /// It used files in a way that cannot be observed.
    pub(super) is_incomplete: bool,
}

/// Records the reads of each test. It must follow the checks that have the process write for us.
pub(crate) struct ReadRecorder {
    shared: Arc<Shared>,
    workspace_root: PathBuf,
    by_test: Mutex<HashMap<TestId, TestReads>>,
}

/// What the observers of all processes have in common.
struct Shared {
    /// The repository as cargo spells it, and as the kernel does.
    repository: [PathBuf; 2],
    /// The programs of the build, by their real paths. Their fingerprints say when they change.
    programs: HashMap<PathBuf, PathBuf>,
    /// The contents that have been read, each with the stamp that the file then had.
    contents: Mutex<HashMap<PathBuf, (Option<FileStamp>, Seen)>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl ReadRecorder {
    pub(crate) fn new(workspace: &Workspace, programs: Vec<PathBuf>) -> Self {
        let repository = &workspace.repository;
        let programs = programs.into_iter();
        let shared = Shared {
            repository: [repository.clone(), real_path(repository, None)],
            programs: programs.map(|it| (real_path(&it, None), it)).collect(),
            contents: Mutex::default(),
        };
        Self {
            shared: Arc::new(shared),
            workspace_root: workspace.root.clone(),
            by_test: Mutex::default(),
        }
    }

    /// Takes what has been recorded.
    pub(crate) fn finish(&self) -> HashMap<TestId, TestReads> {
        std::mem::take(&mut *locked(&self.by_test))
    }
}

impl Check for ReadRecorder {
    fn prepare<'a>(
        &'a self,
        subject: Subject<'a>,
        launch: &mut Launch,
    ) -> Result<Box<dyn Probe + 'a>> {
        let suite = subject.suite;
        let id = match subject.alone {
            Some(test) if suite.protocol != Protocol::Rustdoc => TestId::new(suite, test),
            _ => return Ok(Box::new(())),
        };
        // Without this variable, insta would start cargo to find the workspace.
        launch.set_default_env("INSTA_WORKSPACE_ROOT", &self.workspace_root);

        let mut ours = HashSet::new();
        for path in launch.our_paths.iter().chain(&launch.tmpdir) {
            ours.extend([path.clone(), real_path(path, None)]);
        }
        let library_path = suite.variable("LD_LIBRARY_PATH").unwrap_or_default();
        let above_ours = ours.iter().flat_map(|path| path.ancestors());
        let log = Arc::new(Mutex::new(ReadLog {
            shared: self.shared.clone(),
            above_ours: above_ours.map(Path::to_owned).collect(),
            made_by_test: ours,
            library_folders: std::env::split_paths(&library_path).collect(),
            has_started: false,
            noted: HashSet::new(),
            reads: TestReads::default(),
        }));
        launch.observers.reads = Some(log.clone());
        Ok(Box::new(ReadProbe {
            recorder: self,
            id,
            log,
        }))
    }
}

struct ReadProbe<'a> {
    recorder: &'a ReadRecorder,
    id: TestId,
    log: Arc<Mutex<ReadLog>>,
}

impl Probe for ReadProbe<'_> {
    fn keep(self: Box<Self>) {
        let reads = std::mem::take(&mut locked(&self.log).reads);
        let mut by_test = locked(&self.recorder.by_test);
        // A test can be run twice, to find all its snapshots.
        let all = by_test.entry(self.id).or_default();
        all.files.extend(reads.files);
        all.programs.extend(reads.programs);
        all.starts_program |= reads.starts_program;
        all.starts_build_tool |= reads.starts_build_tool;
        all.is_incomplete |= reads.is_incomplete;
    }
}

/// Observes one process and its descendants.
struct ReadLog {
    shared: Arc<Shared>,
    /// What we gave the test, and what was missing when it first looked. Whatever it finds there
    /// later is its own work.
    made_by_test: HashSet<PathBuf>,
    /// The folders that the profiler's runtime makes sure of, whose names differ in each run.
    above_ours: HashSet<PathBuf>,
    library_folders: Vec<PathBuf>,
    /// Whether the test binary itself has been started.
    has_started: bool,
    noted: HashSet<(View, PathBuf)>,
    reads: TestReads,
}

impl ReadObserver for ReadLog {
    fn accessed(&mut self, access: Access, mut path: PathBuf, thread: u32) {
        if access == Access::Run {
            if !std::mem::replace(&mut self.has_started, true) {
                return;
            }
            self.reads.starts_program = true;
            self.reads.starts_build_tool |= BUILD_TOOLS.contains(&paths::file_name(&path));
        }
        let only_looks = matches!(access, Access::Find | Access::Look);
        // Insta looks for its pending files only to keep them up to date.
        let is_for_review = is_pending(paths::file_name(&path));
        if self.is_loaders_try(&path)
            || PLAIN_SYSTEM_FILES.iter().any(|it| path.as_os_str() == *it)
            || (only_looks && (self.above_ours.contains(&path) || is_for_review))
        {
            return;
        }
        if self.is_no_input(&path) {
            // A link may lead out of such a place.
            path = real_path(&path, Some(thread));
            if self.is_no_input(&path) {
                return;
            }
        }
        let view = match access {
            Access::Find => View::Kind,
            Access::Look => View::Outside,
            Access::Read | Access::Run => View::Contents,
            Access::List => View::Entries,
        };
        if access == Access::Run
            && let Some(program) = self.shared.programs.get(&real_path(&path, Some(thread)))
        {
            self.reads.programs.insert(program.clone());
        } else if !only_looks || !self.shared.programs.contains_key(&path) {
            self.note(view, path);
        }
    }

    fn lost_sight(&mut self) {
        self.reads.is_incomplete = true;
    }
}

impl ReadLog {
    fn is_loaders_try(&self, path: &Path) -> bool {
        let path = path.as_os_str().as_encoded_bytes();
        self.library_folders.iter().any(|folder| {
            let rest = path.strip_prefix(folder.as_os_str().as_encoded_bytes());
            let mut parts = rest.unwrap_or_default().split(|&byte| byte == b'/');
            let is_for_processor =
                |part: &[u8]| PROCESSOR_FOLDERS.iter().any(|it| it.as_bytes() == part);
            // The folder may be one of the project's, so only libraries and folders are let go.
            let is_library = |part: &[u8]| part.starts_with(b"lib") || part.starts_with(b"x86-64-");
            parts.next() == Some(b"")
                && parts.next().is_some_and(is_for_processor)
                && parts.all(|part| part.is_empty() || is_for_processor(part) || is_library(part))
        })
    }

    fn is_no_input(&self, path: &Path) -> bool {
        let is_of_system = SYSTEM_PATHS.iter().any(|top| path.starts_with(top))
            && self.shared.in_repository(path).is_none();
        is_of_system || path.ancestors().any(|it| self.made_by_test.contains(it))
    }

    fn note(&mut self, view: View, path: PathBuf) {
        if !self.noted.insert((view, path.clone())) {
            return;
        }
        let seen = self.shared.look(&path, view);
        let key = paths::with_slashes(self.shared.in_repository(&path).unwrap_or(&path));
        self.reads.files.insert(FileRead { key, view, seen });
        if let Some(key) = self.shared.key_of_neighbour(&path) {
            self.reads.files.insert(FileRead { key, view, seen });
        }
        if seen == Seen::Nothing {
            self.made_by_test.insert(path);
        }
    }
}

impl Shared {
    fn in_repository<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let mut spellings = self.repository.iter();
        spellings.find_map(|top| path.strip_prefix(top).ok())
    }

    /// The way from the repository to a path beside it, which a test may have found from its own
    /// folder. In a checkout at another path, that way leads to another file.
    fn key_of_neighbour(&self, path: &Path) -> Option<String> {
        let [_, real] = &self.repository;
        let above = real.parent().filter(|it| it.parent().is_some())?;
        let key = paths::with_slashes(path.strip_prefix(above).ok()?);
        // A home folder keeps the toolchain under a hidden name, and that does not move along.
        let is_neighbour = !key.is_empty() && !key.starts_with('.') && !path.starts_with(real);
        is_neighbour.then(|| format!("../{key}"))
    }

    /// Every test reads the system's libraries, so contents are read again only after a change.
    fn look(&self, path: &Path, view: View) -> Seen {
        let stamp = (view == View::Contents).then(|| FileStamp::of(path));
        let Some(stamp @ Some(_)) = stamp else {
            return Seen::at(path, view);
        };
        if let Some(&(known, seen)) = locked(&self.contents).get(path)
            && known == stamp
        {
            return seen;
        }
        let seen = Seen::at(path, view);
        locked(&self.contents).insert(path.to_owned(), (stamp, seen));
        seen
    }
}
