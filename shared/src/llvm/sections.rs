//! The two sections of the coverage mapping: the tables of files, and a record for each function.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::bytes::Cursor;
use super::error::{Malformed, Result};
use super::ids::FunctionKey;
use crate::system::Digest;

const MAPPING_VERSIONS: RangeInclusive<u64> = 6..=7;

/// No system allows a longer path.
const PATH_LIMIT: usize = 1 << 15;

/// The tables of `__llvm_covmap`, by the digest that functions know them by.
pub(super) fn file_tables(section: &[u8]) -> Result<HashMap<u64, Vec<PathBuf>>> {
    let mut cursor = Cursor::new(section);
    let mut tables = HashMap::new();
    while !cursor.is_empty() {
        // The first and third fields are always zero in the versions that we read.
        cursor.take(4)?;
        let size = cursor.integer(4)?;
        cursor.take(4)?;
        // The version is stored less one.
        let version = cursor.integer(4)? + 1;
        if !MAPPING_VERSIONS.contains(&version) {
            return Err(Malformed::MappingVersion(version));
        }

        let encoded = cursor.take(size)?;
        if let Entry::Vacant(entry) = tables.entry(Digest::of(encoded).short()) {
            entry.insert(file_table(encoded)?);
        }
        cursor.align_to_8();
    }
    Ok(tables)
}

/// The first path is the compiler's working folder, and the others are joined to it.
///
/// A `..` stays, since only the file system knows where it leads after a link.
fn file_table(encoded: &[u8]) -> Result<Vec<PathBuf>> {
    let mut cursor = Cursor::new(encoded);
    let count = cursor.leb128()?;
    let block = cursor.string_block()?;
    let mut names = Cursor::new(&block);

    let mut table: Vec<PathBuf> = Vec::new();
    for _ in 0..count {
        let size = names.leb128()?;
        let name = String::from_utf8_lossy(names.take(size)?);
        let path = match table.first() {
            Some(working_folder) => working_folder.join(&*name),
            None => PathBuf::from(&*name),
        };
        if path.as_os_str().len() > PATH_LIMIT {
            return Err(Malformed::FileNameTooLong);
        }
        table.push(path);
    }
    Ok(table)
}

/// One entry of `__llvm_covfun`. It is not decoded yet, because most are repeated in every binary.
pub(crate) struct Record<'a> {
    pub(crate) key: FunctionKey,
    /// The digest of its table of files.
    pub(super) file_table: u64,
    pub(super) encoded: &'a [u8],
}

/// The entries of `__llvm_covfun`.
pub(super) fn records(section: &[u8]) -> Result<Vec<Record<'_>>> {
    let mut cursor = Cursor::new(section);
    let mut records = Vec::new();
    while !cursor.is_empty() {
        let name = cursor.integer(8)?;
        let size = cursor.integer(4)?;
        let hash = cursor.integer(8)?;
        records.push(Record {
            key: FunctionKey { name, hash },
            file_table: cursor.integer(8)?,
            encoded: cursor.take(size)?,
        });
        cursor.align_to_8();
    }
    Ok(records)
}
