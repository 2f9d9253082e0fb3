//! One source file in the index, with what each test ran of it.

use std::collections::BTreeMap;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::{Deserialize, Serialize};

use crate::coverage::{Body, lines_run};
use crate::profiles::FunctionId;
use crate::system::{files, limits};
use crate::workspace::Workspace;

/// The test number that stands for the proc macros that ran while compiling.
pub(super) const COMPILER: u32 = u32::MAX;

/// A source file as it was when the tests ran.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct IndexedFile {
    /// Its text.
    pub(crate) source: String,
    /// Its functions, ordered by their regions.
    pub(super) bodies: Vec<Body>,
    /// The functions that some test entered, each with its place among the bodies.
    pub(super) functions: Vec<(FunctionId, u32)>,
    /// Each file's hits are compressed alone, so that a question about one file unpacks no other.
    #[serde(with = "serde_bytes")]
    pub(super) hits: Vec<u8>,
}

/// One test's counts for one body.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Hit {
    /// The test's place in the index, or [`COMPILER`].
    pub(super) test: u32,
    /// The body's place in its file.
    pub(super) body: u32,
    pub(super) counts: Vec<i64>,
}

/// The hits of one file, encoded but not yet compressed.
#[derive(Clone, Default)]
pub(super) struct EncodedHits(Vec<u8>);

impl EncodedHits {
    pub(super) fn push(&mut self, hit: &Hit) {
        // Writing to a vector cannot fail.
        _ = postcard::to_io(hit, &mut self.0);
    }

    fn compress(&self) -> std::io::Result<Vec<u8>> {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&self.0)?;
        encoder.finish()
    }
}

/// A file's hits cannot be decoded, or do not fit its bodies.
#[derive(Debug, PartialEq)]
pub(super) struct DamagedHits;

impl IndexedFile {
    pub(super) fn new(source: String, bodies: Vec<Body>, hits: &EncodedHits) -> Self {
        Self {
            source,
            bodies,
            functions: Vec::new(),
            hits: hits.compress().unwrap_or_default(),
        }
    }

    /// Whether the file with this path in the repository now has another text, or is gone.
    pub(super) fn has_changed(&self, key: &str, workspace: &Workspace) -> bool {
        let text_now = files::read_source(&workspace.repository.join(key));
        !text_now.is_ok_and(|text| text == self.source)
    }

    /// Calls `visit` with each hit and its body, up to the first hit that is damaged.
    pub(super) fn visit_hits(&self, mut visit: impl FnMut(Hit, &Body)) -> Result<(), DamagedHits> {
        let mut bytes = Vec::new();
        DeflateDecoder::new(self.hits.as_slice())
            .take(limits::SIZE_LIMIT)
            .read_to_end(&mut bytes)
            .map_err(|_| DamagedHits)?;
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            let (hit, after) = postcard::take_from_bytes::<Hit>(rest).map_err(|_| DamagedHits)?;
            let body = self.bodies.get(hit.body as usize).ok_or(DamagedHits)?;
            if body.counts.len() != hit.counts.len() {
                return Err(DamagedHits);
            }
            visit(hit, body);
            rest = after;
        }
        Ok(())
    }

    /// For each test's number, the lines that it ran in the wanted bodies.
    pub(super) fn lines_by_test(&self, wanted: impl Fn(&Body) -> bool) -> BTreeMap<u32, Vec<u32>> {
        let mut lines: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        // If the hits are damaged, those before the damage still give an answer.
        _ = self.visit_hits(|hit, body| {
            if wanted(body) {
                let of_test = lines.entry(hit.test).or_default();
                of_test.extend(lines_run(body, &hit.counts));
            }
        });
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::affected::testing::{file_with_hits, hit};

    fn read_back(file: &IndexedFile) -> Result<Vec<Hit>, DamagedHits> {
        let mut hits = Vec::new();
        file.visit_hits(|hit, _| hits.push(hit))?;
        Ok(hits)
    }

    #[test]
    fn hits_are_read_back_in_order() {
        let hits = [hit(1, 0, &[3]), hit(COMPILER, 1, &[-1]), hit(0, 0, &[1])];
        assert_eq!(read_back(&file_with_hits(&hits)).unwrap(), hits);
    }

    #[test]
    fn a_hit_that_fits_no_body_is_damage() {
        for bad in [hit(0, 2, &[1]), hit(0, 0, &[1, 1]), hit(0, 0, &[])] {
            assert_eq!(read_back(&file_with_hits(&[bad])), Err(DamagedHits));
        }
    }

    #[test]
    fn bytes_that_do_not_unpack_are_damage() {
        let mut file = file_with_hits(&[]);
        file.hits = vec![0xff; 4];
        assert_eq!(read_back(&file), Err(DamagedHits));
    }

    #[test]
    fn a_test_has_the_lines_that_it_ran_in_the_wanted_bodies() {
        let file = file_with_hits(&[hit(0, 0, &[1]), hit(0, 1, &[2]), hit(1, 0, &[1])]);
        let all = file.lines_by_test(|_| true);
        assert_eq!(all, BTreeMap::from([(0, vec![1, 2]), (1, vec![1])]));
        let second = file.lines_by_test(|body| body.name == "second");
        assert_eq!(second, BTreeMap::from([(0, vec![2])]));
    }
}
