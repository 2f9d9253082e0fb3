//! Raw profiles, as the profiler runtime of a measured program writes them.

use std::ops::Range;

use super::bytes::Cursor;
use super::{BuildId, FunctionKey, Malformed, Result};

const MAGIC_64: u64 = u64::from_be_bytes(*b"\xfflprofr\x81");
const MAGIC_32: u64 = u64::from_be_bytes(*b"\xfflprofR\x81");

pub(crate) struct Profile<'a> {
    pub(crate) build_id: Option<BuildId>,
    /// Which counters are whose. Empty where the binary's DWARF says that instead.
    pub(crate) records: Vec<(FunctionKey, Range<usize>)>,
    counters: &'a [[u8; 8]],
}

impl<'a> Profile<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut cursor = Cursor::new(bytes);
        let header = Header::parse(&mut cursor)?;
        let mut ids = Cursor::new(cursor.take(header.build_ids_size)?);
        let build_id = if ids.is_empty() {
            None
        } else {
            Some(ids.integer(8).and_then(|size| ids.take(size))?)
        };
        let records = cursor.take_items(header.records, header.record_size())?;
        cursor.take(header.padding)?;
        let counters = cursor.take_items(header.counters, 8)?.as_chunks().0;
        let records = records.chunks(header.record_size() as usize).enumerate();
        let records = records
            .map(|(index, bytes)| header.record(index as u64, bytes))
            .collect::<Result<Vec<_>>>()?;
        if records.iter().map(|(_, range)| range.len()).sum::<usize>() > counters.len() {
            return Err(Malformed::other(
                "its functions claim more counters than it has",
            ));
        }
        Ok(Self {
            build_id: build_id.map(BuildId::from),
            records,
            counters,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.counters.len()
    }

    pub(crate) fn counters(&self, range: Range<usize>) -> impl Iterator<Item = u64> {
        self.counters[range]
            .iter()
            .map(|&bytes| u64::from_le_bytes(bytes))
    }
}

struct Header {
    pointer_size: u64,
    version: u64,
    build_ids_size: u64,
    records: u64,
    padding: u64,
    counters: u64,
    /// From the first record to the first counter, in the running program.
    counters_delta: u64,
}

impl Header {
    fn parse(cursor: &mut Cursor<'_>) -> Result<Self> {
        let pointer_size = match cursor.integer(8)? {
            MAGIC_64 => 8,
            MAGIC_32 => 4,
            _ => return Err(Malformed::other("it is not a little-endian raw profile")),
        };
        // The upper half holds flags.
        let version = cursor.integer(8)? & 0xffff_ffff;
        let (words, delta_at) = match version {
            9 => (14, 10),
            10 => (16, 10),
            11 => (19, 13),
            _ => return Err(Malformed::ProfileVersion(version)),
        };
        let mut word = [0; 19];
        for slot in &mut word[2..words] {
            *slot = cursor.integer(8)?;
        }
        let [_, _, build_ids_size, records, padding, counters, ..] = word;
        Ok(Self {
            pointer_size,
            version,
            build_ids_size,
            records,
            padding,
            counters,
            counters_delta: word[delta_at],
        })
    }

    /// To the counters, the bitmap, the function and its values; from version 11, also to uniform counters.
    fn pointers(&self) -> u64 {
        if self.version >= 11 { 5 } else { 4 }
    }

    fn record_size(&self) -> u64 {
        let tail = if self.version >= 10 { 16 } else { 12 };
        (16 + self.pointers() * self.pointer_size + tail).next_multiple_of(8)
    }

    fn record(&self, index: u64, bytes: &[u8]) -> Result<(FunctionKey, Range<usize>)> {
        let mut cursor = Cursor::new(bytes);
        let key = FunctionKey {
            name: cursor.integer(8)?,
            hash: cursor.integer(8)?,
        };
        // The pointer is relative to its own record.
        let pointer = cursor
            .integer(self.pointer_size)?
            .wrapping_add(index * self.record_size());
        let offset =
            pointer.wrapping_sub(self.counters_delta) & (u64::MAX >> (64 - 8 * self.pointer_size));
        cursor.take((self.pointers() - 1) * self.pointer_size)?;
        let (start, end) = (offset / 8, offset / 8 + cursor.integer(4)?);
        if !offset.is_multiple_of(8) || end > self.counters {
            return Err(Malformed::Other(format!(
                "the counters of function {index} are outside the profile"
            )));
        }
        Ok((key, start as usize..end as usize))
    }
}
