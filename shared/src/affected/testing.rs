//! A small index for this layer's unit tests.

use std::collections::BTreeMap;

use super::index::{Index, IndexedTest};
use super::indexed_file::{EncodedHits, Hit, IndexedFile};
use super::state::State;
use crate::coverage::Body;
use crate::harness::{Status, TestId};
use crate::llvm::{Fingerprint, ProgramCode};
use crate::profiles::FunctionId;
use crate::source::{Position, Span};
use crate::system::Digest;

pub(super) const PATH: &str = "src/lib.rs";
pub(super) const SOURCE: &str = "fn first() { 1; }\nfn second() { 2; }\n";
pub(super) const BINARY: &str = "debug/demo";

pub(super) fn hit(test: u32, body: u32, counts: &[i64]) -> Hit {
    let counts = counts.to_vec();
    Hit { test, body, counts }
}

/// The body of a function of [`SOURCE`], with one region that covers its line.
pub(super) fn body(name: &str, line: u32) -> Body {
    let text = SOURCE.lines().nth(line as usize - 1).unwrap();
    let column = text.len() as u32 + 1;
    Body {
        name: name.to_owned(),
        regions: vec![Span {
            start: Position { line, column: 1 },
            end: Position { line, column },
        }],
        branches: Vec::new(),
        details: Default::default(),
        counts: vec![0],
    }
}

pub(super) fn file_with_hits(hits: &[Hit]) -> IndexedFile {
    let mut encoded = EncodedHits::default();
    for hit in hits {
        encoded.push(hit);
    }
    let bodies = vec![body("first", 1), body("second", 2)];
    IndexedFile::new(SOURCE.to_owned(), bodies, &encoded)
}

pub(super) fn empty_state() -> State {
    State {
        observes_reads: true,
        sources: Digest::of(SOURCE),
        ..State::empty()
    }
}

/// An index of [`SOURCE`], in which each of two tests passed and ran one of the functions.
pub(super) fn sample_index() -> Index {
    let test = |name: &str, function| IndexedTest {
        id: TestId {
            binary: "demo".to_owned(),
            name: name.to_owned(),
        },
        status: Status::Passed,
        doubt: None,
        binaries: vec![BINARY.to_owned()],
        may_start_itself: false,
        functions: vec![function],
        reads: Some(Vec::new()),
    };
    let functions = [0, 1].map(|name| FunctionId { name, layout: 0 });
    let mut file = file_with_hits(&[hit(0, 0, &[1]), hit(1, 1, &[1])]);
    file.functions = functions.into_iter().zip(0..).collect();
    let mut program = ProgramCode::default();
    program.functions = functions.map(|it| (it.name, Fingerprint::default())).into();
    Index {
        tests: vec![test("runs_first", 0), test("runs_second", 1)],
        files: BTreeMap::from([(PATH.to_owned(), file)]),
        functions: functions.to_vec(),
        reads: Vec::new(),
        programs: BTreeMap::from([(BINARY.to_owned(), program)]),
        links: BTreeMap::from([(BINARY.to_owned(), Digest::of("std"))]),
        state: empty_state(),
        run: Vec::new(),
    }
}
