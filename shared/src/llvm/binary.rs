//! The coverage sections of an executable or a shared library.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use gimli::SectionId;
use object::{Object, ObjectSection};

use super::bytes::Cursor;
use super::counter_table::{self, CounterTable, Wanted};
use super::mapping::{self, Mapping, Record};
use super::{Malformed, Result};
use crate::system::Digest;

/// What ties a profile to the binary that wrote it.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct BuildId(Vec<u8>);

impl From<&[u8]> for BuildId {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl fmt::Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// Each section's name in ELF and Mach-O, and in PE.
type Names = [&'static str; 2];
const FUNCTIONS: Names = ["__llvm_covfun", ".lcovfun"];
const FILES: Names = ["__llvm_covmap", ".lcovmap"];
const COUNTERS: Names = ["__llvm_prf_cnts", ".lprfc"];
const RECORDS: Names = ["__llvm_prf_data", ".lprfd"];
const SYMBOLS: Names = ["__llvm_prf_names", ".lprfn"];

pub(crate) struct Binary<'a> {
    file: object::File<'a>,
}

impl<'a> Binary<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self {
            file: object::File::parse(bytes).map_err(Malformed::other)?,
        })
    }

    pub(crate) fn build_id(&self) -> Option<BuildId> {
        self.file.build_id().ok().flatten().map(BuildId::from)
    }

    fn section(&self, names: Names) -> Option<object::Section<'a, '_>> {
        names
            .iter()
            .find_map(|name| self.file.section_by_name(name))
    }

    fn data(&self, names: Names) -> Result<&'a [u8]> {
        self.section(names)
            .map_or(Ok(&[]), |section| section.data().map_err(Malformed::other))
    }

    pub(crate) fn is_instrumented(&self) -> bool {
        self.section(FUNCTIONS)
            .or_else(|| self.section(COUNTERS))
            .is_some()
    }

    /// Whether its profiles hold counters only, and need its DWARF to be read.
    fn needs_dwarf(&self) -> bool {
        let has = |names| {
            self.section(names)
                .is_some_and(|section| section.size() > 0)
        };
        has(COUNTERS) && !has(RECORDS)
    }

    /// Whether something stripped the DWARF that its profiles need.
    pub(crate) fn lacks_dwarf(&self) -> bool {
        self.needs_dwarf() && !self.file.has_debug_symbols()
    }

    /// Empty where profiles carry their own records.
    pub(crate) fn counter_table(&self, wanted: Wanted<'_>) -> Result<CounterTable> {
        let Some(counters) = self.section(COUNTERS).filter(|_| self.needs_dwarf()) else {
            return Ok(CounterTable::default());
        };
        let sections = gimli::DwarfSections::load(|id| self.dwarf_section(id))?;
        let dwarf = sections.borrow(|bytes| gimli::EndianSlice::new(bytes, gimli::LittleEndian));
        counter_table::read(
            &dwarf,
            &(counters.address()..counters.address().saturating_add(counters.size())),
            wanted,
        )
    }

    fn dwarf_section(&self, id: SectionId) -> Result<Cow<'a, [u8]>> {
        use SectionId::{
            DebugAbbrev, DebugAddr, DebugInfo, DebugLine, DebugLineStr, DebugStr, DebugStrOffsets,
        };
        let wanted = matches!(
            id,
            DebugAbbrev
                | DebugAddr
                | DebugInfo
                | DebugLine
                | DebugLineStr
                | DebugStr
                | DebugStrOffsets
        );
        let Some(section) = self.file.section_by_name(id.name()).filter(|_| wanted) else {
            return Ok(Cow::Borrowed(&[]));
        };
        let packed = section.compressed_data().map_err(Malformed::other)?;
        // DWARF packs about fivefold; a claim of more than zlib can do is damage.
        if packed.uncompressed_size / 1024 > packed.data.len() as u64 {
            return Err(Malformed::Other(format!(
                "{} claims an impossible size",
                id.name()
            )));
        }
        packed.decompress().map_err(Malformed::other)
    }

    pub(crate) fn functions(&self) -> Result<Functions<'a>> {
        Ok(Functions {
            records: mapping::records(self.data(FUNCTIONS)?)?,
            files: mapping::file_tables(self.data(FILES)?)?,
        })
    }

    /// Calls `visit` with the digest and the text of each function's symbol.
    pub(crate) fn symbols(&self, mut visit: impl FnMut(u64, &[u8])) -> Result<()> {
        let mut cursor = Cursor::new(self.data(SYMBOLS)?);
        cursor.skip_zeros();
        while !cursor.is_empty() {
            cursor
                .packed()?
                .split(|&byte| byte == 1)
                .for_each(|name| visit(Digest::of(name).short(), name));
            cursor.skip_zeros();
        }
        Ok(())
    }
}

pub(crate) struct Functions<'a> {
    pub(crate) records: Vec<Record<'a>>,
    files: HashMap<u64, Vec<PathBuf>>,
}

impl Functions<'_> {
    pub(crate) fn decode(&self, record: &Record<'_>) -> Result<(&Path, Mapping)> {
        let (index, mapping) = Mapping::decode(record.encoded)?;
        let path = self
            .files
            .get(&record.file_table)
            .and_then(|table| table.get(index));
        Ok((
            path.ok_or_else(|| Malformed::other("a function names a file that is not listed"))?,
            mapping,
        ))
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.values().flat_map(|table| table.iter().skip(1))
    }
}
