//! The versions of the stored index.
//!
//! One of version 1 still says who ran a line. It has no fingerprints, so it spares no test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::index::{Doubt, Index, IndexedTest};
use super::indexed_file::IndexedFile;
use super::state::State;
use crate::coverage::Body;
use crate::harness::{Status, TestId};
use crate::system::files::FileStamp;
use crate::system::{Digest, Stored};

impl Stored for Index {
    const KIND: &str = "index";
    const VERSION: u32 = 2;
    const OLDEST_VERSION: u32 = 1;

    fn migrate(_version: u32, value: &[u8]) -> Option<Self> {
        let old: FirstIndex = postcard::from_bytes(value).ok()?;
        let files = old.files.into_iter();
        Some(Self {
            tests: old.tests.into_iter().map(FirstTest::migrate).collect(),
            files: files.map(|(key, file)| (key, file.migrate())).collect(),
            functions: Vec::new(),
            reads: Vec::new(),
            programs: BTreeMap::new(),
            state: old.state.migrate(),
            run: old.run.into_vec(),
        })
    }
}

#[derive(Deserialize)]
struct FirstIndex {
    tests: Vec<FirstTest>,
    files: BTreeMap<String, FirstFile>,
    state: FirstState,
    run: ByteBuf,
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
            doubt: Some(Doubt::UnknownCode),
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
    taken: SystemTime,
    settings: BTreeMap<String, Digest>,
    _compiled: BTreeMap<String, Digest>,
    _data: BTreeMap<String, (FileStamp, Digest)>,
    _binaries: BTreeMap<String, Digest>,
    _outputs: BTreeSet<PathBuf>,
}

impl FirstState {
    fn migrate(self) -> State {
        State {
            taken: self.taken,
            settings: self.settings,
            observes_reads: false,
            cargo_files: BTreeMap::new(),
            data: BTreeMap::new(),
            sources: Digest::of(""),
            binaries: BTreeMap::new(),
            outputs: BTreeSet::new(),
        }
    }
}
