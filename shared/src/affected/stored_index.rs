//! The versions of the stored index.
//!
//! An earlier one still says who ran a line. It does not have all that a test depends on, so it
//! spares no test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::file_reads::FileRead;
use super::index::{Index, IndexedTest};
use super::indexed_file::IndexedFile;
use super::state::{DataFile, State};
use crate::coverage::Body;
use crate::harness::{Status, TestId};
use crate::llvm::ProgramCode;
use crate::profiles::FunctionId;
use crate::system::files::FileStamp;
use crate::system::{Digest, Stored};

impl Stored for Index {
    const KIND: &str = "index";
    const VERSION: u32 = 3;
    const OLDEST_VERSION: u32 = 1;

    fn migrate(version: u32, value: &[u8]) -> Option<Self> {
        match version {
            1 => postcard::from_bytes(value).ok().map(FirstIndex::migrate),
            _ => postcard::from_bytes(value).ok().map(SecondIndex::migrate),
        }
    }
}

#[derive(Deserialize)]
struct SecondIndex {
    tests: Vec<IndexedTest>,
    files: BTreeMap<String, IndexedFile>,
    functions: Vec<FunctionId>,
    reads: Vec<FileRead>,
    programs: BTreeMap<String, ProgramCode>,
    _state: SecondState,
    run: ByteBuf,
}

impl SecondIndex {
    fn migrate(self) -> Index {
        Index {
            tests: self.tests,
            files: self.files,
            functions: self.functions,
            reads: self.reads,
            programs: self.programs,
            links: BTreeMap::new(),
            state: State::empty(),
            run: self.run.into_vec(),
        }
    }
}

#[derive(Deserialize)]
struct SecondState {
    _taken: SystemTime,
    _settings: BTreeMap<String, Digest>,
    _observes_reads: bool,
    _cargo_files: BTreeMap<String, DataFile>,
    _data: BTreeMap<String, DataFile>,
    _sources: Digest,
    _binaries: BTreeMap<String, Digest>,
    _outputs: BTreeSet<String>,
}

#[derive(Deserialize)]
struct FirstIndex {
    tests: Vec<FirstTest>,
    files: BTreeMap<String, FirstFile>,
    _state: FirstState,
    run: ByteBuf,
}

impl FirstIndex {
    fn migrate(self) -> Index {
        let files = self.files.into_iter();
        Index {
            tests: self.tests.into_iter().map(FirstTest::migrate).collect(),
            files: files.map(|(key, file)| (key, file.migrate())).collect(),
            functions: Vec::new(),
            reads: Vec::new(),
            programs: BTreeMap::new(),
            links: BTreeMap::new(),
            state: State::empty(),
            run: self.run.into_vec(),
        }
    }
}

#[derive(Deserialize)]
struct FirstTest {
    id: TestId,
    status: Status,
    _is_opaque: bool,
    _binaries: Vec<String>,
}

impl FirstTest {
    fn migrate(self) -> IndexedTest {
        IndexedTest {
            id: self.id,
            status: self.status,
            doubt: None,
            binaries: Vec::new(),
            may_start_itself: true,
            functions: Vec::new(),
            reads: None,
        }
    }
}

#[derive(Deserialize)]
struct FirstFile {
    source: String,
    bodies: Vec<Body>,
    hits: ByteBuf,
}

impl FirstFile {
    fn migrate(self) -> IndexedFile {
        IndexedFile {
            source: self.source,
            bodies: self.bodies,
            functions: Vec::new(),
            hits: self.hits.into_vec(),
        }
    }
}

#[derive(Deserialize)]
struct FirstState {
    _taken: SystemTime,
    _settings: BTreeMap<String, Digest>,
    _compiled: BTreeMap<String, Digest>,
    _data: BTreeMap<String, (FileStamp, Digest)>,
    _binaries: BTreeMap<String, Digest>,
    _outputs: BTreeSet<PathBuf>,
}
