//! Raw profiles, as the profiler runtime of a measured program writes them.
//!
//! A profile is a header, the binary's build ids, a record for each function, the counters,
//! and the bitmaps of MC/DC.

use std::ops::Range;

use super::bytes::Cursor;
use super::error::{Malformed, Result};
use super::ids::{BuildId, FunctionKey};

const MAGIC_64: u64 = u64::from_be_bytes(*b"\xfflprofr\x81");
const MAGIC_32: u64 = u64::from_be_bytes(*b"\xfflprofR\x81");

/// The upper half of the header's version field holds flags.
const VERSION_MASK: u64 = 0xffff_ffff;

/// The size of a counter, and of each field of the header.
const WORD: u64 = 8;

/// The counters of one or more runs of one binary.
pub(crate) struct Profile<'a> {
    pub(crate) build_id: Option<BuildId>,
    /// Which counters each function owns. This is empty where the binary's DWARF says that instead.
    pub(crate) records: Vec<(FunctionKey, Range<usize>)>,
    /// The bitmap of each function that has one. A set bit is a test vector that was executed.
    pub(crate) bitmaps: Vec<(FunctionKey, &'a [u8])>,
    counters: &'a [[u8; 8]],
}

impl<'a> Profile<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut cursor = Cursor::new(bytes);
        let header = Header::parse(&mut cursor)?;
        let stated_id = first_build_id(cursor.take(header.build_ids_size)?)?;
        let record_bytes = cursor.take_items(header.records, header.record_size())?;
        cursor.take(header.padding_before_counters)?;
        let counter_bytes = cursor.take_items(header.counters, WORD)?;

        let all_bitmaps = header.take_bitmaps(&mut cursor)?;

        let mut records = Vec::new();
        let mut bitmaps = Vec::new();
        let mut claimed = 0;
        // On Windows, padding of less than a word may come before the first counter.
        let mut padding = None;
        for (index, bytes) in (0..).zip(record_bytes.chunks(header.record_size() as usize)) {
            let (key, place) = header.read_record(index, bytes)?;
            if *padding.get_or_insert(place.start % WORD) != place.start % WORD {
                return Err(Malformed::CountersOutsideProfile(index));
            }
            let range = (place.start / WORD) as usize..(place.end / WORD) as usize;
            claimed += range.len();
            records.push((key, range));
            if !all_bitmaps.is_empty() {
                let bitmap = header.bitmap_of(index, bytes, all_bitmaps)?;
                bitmaps.extend((!bitmap.is_empty()).then_some((key, bitmap)));
            }
        }
        let (counters, _) = counter_bytes[padding.unwrap_or(0) as usize..].as_chunks();
        if claimed > counters.len() {
            return Err(Malformed::TooFewCounters);
        }
        Ok(Self {
            build_id: BuildId::choose(stated_id, record_bytes),
            records,
            bitmaps,
            counters,
        })
    }

    /// How many counters there are.
    pub(crate) fn len(&self) -> usize {
        self.counters.len()
    }

    pub(crate) fn counters(&self, range: Range<usize>) -> impl Iterator<Item = u64> {
        self.counters[range]
            .iter()
            .map(|&bytes| u64::from_le_bytes(bytes))
    }
}

/// Each id in the list is its size and then its bytes.
fn first_build_id(list: &[u8]) -> Result<Option<&[u8]>> {
    if list.is_empty() {
        return Ok(None);
    }
    let mut cursor = Cursor::new(list);
    let size = cursor.integer(WORD)?;
    Ok(Some(cursor.take(size)?))
}

/// What differs between the versions of the format.
struct Layout {
    /// The header's fields between the size of the bitmaps and `counters_delta`.
    fields_before_delta: u64,
    /// The header's fields after `bitmaps_delta`.
    fields_after_delta: u64,
    /// A record points to the counters, the bitmap, the function and its values. From version 11 it
    /// also points to uniform counters.
    record_pointers: u64,
    /// The bytes of a record after its pointers.
    record_tail: u64,
}

impl Layout {
    fn of(version: u64) -> Result<Self> {
        match version {
            9 => Ok(Self {
                fields_before_delta: 2,
                fields_after_delta: 2,
                record_pointers: 4,
                record_tail: 12,
            }),
            10 => Ok(Self {
                fields_before_delta: 2,
                fields_after_delta: 4,
                record_pointers: 4,
                record_tail: 16,
            }),
            11 => Ok(Self {
                fields_before_delta: 5,
                fields_after_delta: 4,
                record_pointers: 5,
                record_tail: 16,
            }),
            _ => Err(Malformed::ProfileVersion(version)),
        }
    }
}

struct Header {
    layout: Layout,
    pointer_size: u64,
    build_ids_size: u64,
    records: u64,
    padding_before_counters: u64,
    counters: u64,
    /// The distance from the first record to the first counter, in the running program.
    counters_delta: u64,
    padding_after_counters: u64,
    bitmaps_size: u64,
    /// The same distance to the first bitmap.
    bitmaps_delta: u64,
}

impl Header {
    fn parse(cursor: &mut Cursor<'_>) -> Result<Self> {
        let pointer_size = match cursor.integer(WORD)? {
            MAGIC_64 => 8,
            MAGIC_32 => 4,
            _ => return Err(Malformed::NotAProfile),
        };
        let layout = Layout::of(cursor.integer(WORD)? & VERSION_MASK)?;
        let build_ids_size = cursor.integer(WORD)?;
        let records = cursor.integer(WORD)?;
        let padding_before_counters = cursor.integer(WORD)?;
        let counters = cursor.integer(WORD)?;
        let padding_after_counters = cursor.integer(WORD)?;
        let bitmaps_size = cursor.integer(WORD)?;
        cursor.take_items(layout.fields_before_delta, WORD)?;
        let counters_delta = cursor.integer(WORD)?;
        let bitmaps_delta = cursor.integer(WORD)?;
        cursor.take_items(layout.fields_after_delta, WORD)?;
        Ok(Self {
            layout,
            pointer_size,
            build_ids_size,
            records,
            padding_before_counters,
            counters,
            counters_delta,
            padding_after_counters,
            bitmaps_size,
            bitmaps_delta,
        })
    }

    /// Takes the bitmaps of all functions, from a cursor at the end of the counters.
    fn take_bitmaps<'a>(&self, cursor: &mut Cursor<'a>) -> Result<&'a [u8]> {
        if self.bitmaps_size == 0 {
            return Ok(&[]);
        }
        cursor.take(self.padding_after_counters)?;
        cursor.take(self.bitmaps_size)
    }

    /// The bitmap's pointer is a record's third from the last, and its size ends the record's tail.
    fn bitmap_of<'a>(&self, index: u64, record: &[u8], all: &'a [u8]) -> Result<&'a [u8]> {
        let mut cursor = Cursor::new(record);
        cursor.take(2 * WORD)?;
        cursor.take_items(self.layout.record_pointers - 3, self.pointer_size)?;
        let from_own_record = cursor.integer(self.pointer_size)?;
        cursor.take(2 * self.pointer_size + self.layout.record_tail - 4)?;
        let size = cursor.integer(4)?;
        if size == 0 {
            return Ok(&[]);
        }
        let mut bitmaps = Cursor::new(all);
        bitmaps.take(self.offset(index, from_own_record, self.bitmaps_delta))?;
        bitmaps.take(size)
    }

    /// Where a record's pointer leads within a section that is `delta` away from the first record.
    fn offset(&self, index: u64, from_own_record: u64, delta: u64) -> u64 {
        // The distances may be negative, so this wraps at the width of the program's pointers.
        let from_first_record = from_own_record.wrapping_add(index * self.record_size());
        let pointer_mask = u64::MAX >> (64 - 8 * self.pointer_size);
        from_first_record.wrapping_sub(delta) & pointer_mask
    }

    /// A record is the function's key, its pointers, and a tail that starts with its number of
    /// counters.
    fn record_size(&self) -> u64 {
        let key = 2 * WORD;
        let pointers = self.layout.record_pointers * self.pointer_size;
        (key + pointers + self.layout.record_tail).next_multiple_of(WORD)
    }

    /// Returns a function, and which bytes of the counters are its own.
    fn read_record(&self, index: u64, bytes: &[u8]) -> Result<(FunctionKey, Range<u64>)> {
        let mut cursor = Cursor::new(bytes);
        let key = FunctionKey {
            name: cursor.integer(WORD)?,
            hash: cursor.integer(WORD)?,
        };
        let from_own_record = cursor.integer(self.pointer_size)?;
        cursor.take_items(self.layout.record_pointers - 1, self.pointer_size)?;
        let count = cursor.integer(4)?;

        let offset = self.offset(index, from_own_record, self.counters_delta);
        let end = offset.saturating_add(count * WORD);
        if end.div_ceil(WORD) > self.counters {
            return Err(Malformed::CountersOutsideProfile(index));
        }
        Ok((key, offset..end))
    }
}
