//! A cursor that checks every length against what is there. All of it is little-endian.

use std::borrow::Cow;
use std::io::Read;

use super::{Malformed, Result};
use crate::system::limits::SIZE_LIMIT;

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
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

    pub(super) fn take(&mut self, size: u64) -> Result<&'a [u8]> {
        let split = usize::try_from(size)
            .ok()
            .and_then(|size| self.rest.split_at_checked(size));
        let (taken, rest) = split.ok_or_else(|| self.cut_short())?;
        self.offset += taken.len();
        self.rest = rest;
        Ok(taken)
    }

    pub(super) fn take_items(&mut self, count: u64, size: u64) -> Result<&'a [u8]> {
        self.take(count.saturating_mul(size))
    }

    /// An integer of up to eight bytes.
    pub(super) fn integer(&mut self, size: u64) -> Result<u64> {
        Ok(self
            .take(size)?
            .iter()
            .rev()
            .fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub(super) fn leb128(&mut self) -> Result<u64> {
        let mut reader = gimli::EndianSlice::new(self.rest, gimli::LittleEndian);
        let value = gimli::leb128::read::unsigned(&mut reader).map_err(|_| self.cut_short())?;
        self.take((self.rest.len() - reader.len()) as u64)?;
        Ok(value)
    }

    /// A number of items, each of which takes at least a byte, so it is safe to allocate by.
    pub(super) fn count(&mut self) -> Result<usize> {
        usize::try_from(self.leb128()?)
            .ok()
            .filter(|&count| count <= self.rest.len())
            .ok_or_else(|| self.cut_short())
    }

    /// The last record of a section may lack its padding.
    pub(super) fn align_to_8(&mut self) {
        _ = self.take((self.offset.wrapping_neg() % 8).min(self.rest.len()) as u64);
    }

    pub(super) fn skip_zeros(&mut self) {
        _ = self.take(self.rest.iter().take_while(|&&byte| byte == 0).count() as u64);
    }

    /// LLVM's block of strings: its size, its size in zlib or zero, and the bytes.
    pub(super) fn packed(&mut self) -> Result<Cow<'a, [u8]>> {
        let (size, compressed) = (self.leb128()?, self.leb128()?);
        if compressed == 0 {
            return self.take(size).map(Cow::Borrowed);
        }
        let mut bytes = Vec::new();
        let decoder = flate2::bufread::ZlibDecoder::new(self.take(compressed)?);
        decoder
            .take(size.min(SIZE_LIMIT))
            .read_to_end(&mut bytes)
            .map_err(Malformed::other)?;
        if bytes.len() as u64 == size {
            Ok(Cow::Owned(bytes))
        } else {
            Err(self.cut_short())
        }
    }
}
