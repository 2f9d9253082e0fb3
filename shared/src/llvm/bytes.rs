//! A cursor over little-endian data, which checks every length against what is there.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::error::{Malformed, Result};
use crate::system::limits::SIZE_LIMIT;

/// Reads values off the front of some bytes.
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
    /// How many bytes have been read.
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            offset: 0,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    fn cut_short(&self) -> Malformed {
        Malformed::CutShort(self.offset + self.rest.len())
    }

    /// `size` must not be more than what is left.
    fn advance(&mut self, size: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(size);
        self.offset += size;
        self.rest = rest;
        taken
    }

    pub(super) fn take(&mut self, size: u64) -> Result<&'a [u8]> {
        if size > self.rest.len() as u64 {
            return Err(self.cut_short());
        }
        Ok(self.advance(size as usize))
    }

    /// Takes `count` items of `size` bytes each.
    pub(super) fn take_items(&mut self, count: u64, size: u64) -> Result<&'a [u8]> {
        self.take(count.saturating_mul(size))
    }

    /// Reads an integer of `size` bytes, at most eight.
    pub(super) fn integer(&mut self, size: u64) -> Result<u64> {
        let mut value = 0;
        for &byte in self.take(size)?.iter().rev() {
            value = (value << 8) | u64::from(byte);
        }
        Ok(value)
    }

    pub(super) fn leb128(&mut self) -> Result<u64> {
        let mut reader = gimli::EndianSlice::new(self.rest, gimli::LittleEndian);
        let value = gimli::leb128::read::unsigned(&mut reader).map_err(|_| self.cut_short())?;
        self.advance(self.rest.len() - reader.len());
        Ok(value)
    }

    /// Reads a number of items. Each item takes at least a byte, so the result is safe to allocate.
    pub(super) fn count(&mut self) -> Result<usize> {
        let count = self.leb128()?;
        if count > self.rest.len() as u64 {
            return Err(self.cut_short());
        }
        Ok(count as usize)
    }

    /// Skips the padding after a record. The last record of a section may have none.
    pub(super) fn align_to_8(&mut self) {
        let padding = self.offset.next_multiple_of(8) - self.offset;
        self.advance(padding.min(self.rest.len()));
    }

    pub(super) fn skip_zeros(&mut self) {
        let zeros = self.rest.iter().take_while(|&&byte| byte == 0).count();
        self.advance(zeros);
    }

    /// Reads LLVM's block of strings: its size, its size under zlib or zero, and the bytes.
    pub(super) fn string_block(&mut self) -> Result<Cow<'a, [u8]>> {
        let size = self.leb128()?;
        let compressed_size = self.leb128()?;
        if compressed_size == 0 {
            return Ok(Cow::Borrowed(self.take(size)?));
        }
        let mut bytes = Vec::new();
        ZlibDecoder::new(self.take(compressed_size)?)
            .take(size.min(SIZE_LIMIT))
            .read_to_end(&mut bytes)
            .map_err(Malformed::other)?;
        if bytes.len() as u64 != size {
            return Err(self.cut_short());
        }
        Ok(Cow::Owned(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_little_endian() {
        assert_eq!(Cursor::new(&[0x34, 0x12]).integer(2), Ok(0x1234));
    }

    #[test]
    fn a_read_past_the_end_says_where_the_end_is() {
        assert_eq!(Cursor::new(&[1, 2]).integer(4), Err(Malformed::CutShort(2)));
    }

    #[test]
    fn a_count_of_more_items_than_bytes_is_refused() {
        assert_eq!(Cursor::new(&[2, 0, 0]).count(), Ok(2));
        assert!(Cursor::new(&[3, 0, 0]).count().is_err());
    }
}
