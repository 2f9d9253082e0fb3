//! The coverage data in an executable or a shared library.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gimli::SectionId;
use object::{BinaryFormat, Object, ObjectSection};

use super::block_calls::{self, Patch};
use super::block_lines::{self, MachineFunction, WantedFiles};
use super::blocks;
use super::bytes::Cursor;
use super::counter_table::{self, CounterTable, Wanted};
use super::error::{Malformed, Result};
use super::ids::{BuildId, FunctionKey};
use super::mach_o;
use super::mapping::Mapping;
use super::pe;
use super::sections::{self, Record};
use crate::source::is_c_family;
use crate::system::Digest;

/// Zlib cannot pack more than this many bytes into one, so a greater claim is damage.
const BEST_COMPRESSION: u64 = 1024;

/// The byte between two names in the section of symbols.
const SYMBOL_SEPARATOR: u8 = 1;

/// The DWARF sections that the table of counters and the line table need.
const NEEDED_DWARF: [SectionId; 7] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

/// The sections that instrumentation adds.
#[derive(Clone, Copy)]
enum Section {
    /// The regions of each function.
    Functions,
    /// The tables of source files.
    Files,
    Counters,
    /// Which counters each function owns, for the runtime to copy into a profile.
    Records,
    /// The functions' mangled names.
    Symbols,
}

impl Section {
    fn elf_and_mach_o_name(self) -> &'static str {
        match self {
            Self::Functions => "__llvm_covfun",
            Self::Files => "__llvm_covmap",
            Self::Counters => "__llvm_prf_cnts",
            Self::Records => "__llvm_prf_data",
            Self::Symbols => "__llvm_prf_names",
        }
    }

    fn pe_name(self) -> &'static str {
        match self {
            Self::Functions => ".lcovfun",
            Self::Files => ".lcovmap",
            Self::Counters => ".lprfc",
            Self::Records => ".lprfd",
            Self::Symbols => ".lprfn",
        }
    }
}

/// An ELF, Mach-O or PE file, which may or may not be instrumented.
pub(crate) struct Binary<'a> {
    file: object::File<'a>,
}

impl<'a> Binary<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let file = object::File::parse(bytes).map_err(Malformed::other)?;
        Ok(Self { file })
    }

    /// The id that its profiles have.
    pub(crate) fn build_id(&self) -> Option<BuildId> {
        let stated = self.file.build_id().ok().flatten();
        BuildId::choose(stated, self.records().unwrap_or_default())
    }

    /// The id that the linker stated, which changes with any of the code.
    pub(crate) fn linker_id(&self) -> Option<BuildId> {
        match self.file.mach_uuid() {
            Ok(Some(uuid)) => Some(BuildId::from(&uuid[..])),
            _ => self.file.build_id().ok().flatten().map(BuildId::from),
        }
    }

    /// Whether this is a Mach-O file in which the profile cannot be mapped over the counters.
    pub(crate) fn has_crowded_counters(&self) -> bool {
        let counters = self.section(Section::Counters);
        self.file.format() == BinaryFormat::MachO
            && counters.is_some_and(|counters| mach_o::shares_a_page(&self.file, &counters))
    }

    /// Whether its profiles may have an id that we cannot work out.
    pub(crate) fn hides_its_id(&self) -> bool {
        self.is_instrumented() && self.records().is_none()
    }

    /// The bytes of the records, or `None` if they cannot be found.
    fn records(&self) -> Option<&'a [u8]> {
        match self.file.format() {
            BinaryFormat::Pe => pe::marked_records(&self.file),
            _ => self.data(Section::Records).ok(),
        }
    }

    fn section(&self, section: Section) -> Option<object::Section<'a, '_>> {
        self.file
            .section_by_name(section.elf_and_mach_o_name())
            .or_else(|| self.file.section_by_name(section.pe_name()))
    }

    /// The bytes of a section. A missing section has none.
    fn data(&self, section: Section) -> Result<&'a [u8]> {
        match self.section(section) {
            Some(section) => section.data().map_err(Malformed::other),
            None => Ok(&[]),
        }
    }

    fn has_data(&self, section: Section) -> bool {
        self.section(section).is_some_and(|found| found.size() > 0)
    }

    pub(crate) fn is_instrumented(&self) -> bool {
        self.section(Section::Functions).is_some() || self.section(Section::Counters).is_some()
    }

    /// Whether any of its code was compiled to put records in the profiles.
    pub(crate) fn has_records(&self) -> bool {
        self.has_data(Section::Records)
    }

    /// Whether its profiles hold only counters, so that reading them needs its DWARF.
    fn needs_dwarf(&self) -> bool {
        self.file.format() == BinaryFormat::Elf
            && self.has_data(Section::Counters)
            && !self.has_records()
    }

    /// Whether something stripped the DWARF that its profiles need.
    pub(crate) fn lacks_dwarf(&self) -> bool {
        self.needs_dwarf() && !self.file.has_debug_symbols()
    }

    /// Which function owns which counters. The table is empty where profiles say that themselves.
    pub(crate) fn counter_table(&self, wanted: Wanted<'_>) -> Result<CounterTable> {
        let addresses = match self.section(Section::Counters) {
            Some(counters) if self.needs_dwarf() => {
                counters.address()..counters.address().saturating_add(counters.size())
            }
            // The linker has dropped every function with counters, and DWARF still has their symbols.
            None if self.file.format() == BinaryFormat::Elf && self.file.has_debug_symbols() => {
                0..0
            }
            _ => return Ok(CounterTable::default()),
        };
        let sections = gimli::DwarfSections::load(|id| self.dwarf_section(id))?;
        let dwarf = sections.borrow(|bytes| gimli::EndianSlice::new(bytes, gimli::LittleEndian));
        counter_table::read(&dwarf, &addresses, wanted)
    }

    /// Whether some of its code has block counters.
    pub(crate) fn has_blocks(&self) -> bool {
        blocks::has_blocks(&self.file)
    }

    /// The functions that have code for the wanted files, with the blocks of each line.
    pub(crate) fn machine_functions(
        &self,
        wanted: WantedFiles<'_>,
    ) -> Result<Vec<MachineFunction>> {
        let sections = gimli::DwarfSections::load(|id| self.dwarf_section(id))?;
        let dwarf = sections.borrow(|bytes| gimli::EndianSlice::new(bytes, gimli::LittleEndian));
        block_lines::read(&dwarf, &blocks::read(&self.file)?, wanted)
    }

    /// The change to the file that leaves block counters only where a wrapped body can be.
    pub(crate) fn without_needless_calls(&self) -> Result<Option<Patch>> {
        block_calls::without_needless_calls(&self.file)
    }

    fn dwarf_section(&self, id: SectionId) -> Result<Cow<'a, [u8]>> {
        let section = match self.file.section_by_name(id.name()) {
            Some(section) if NEEDED_DWARF.contains(&id) => section,
            _ => return Ok(Cow::Borrowed(&[])),
        };
        let packed = section.compressed_data().map_err(Malformed::other)?;
        if packed.uncompressed_size / BEST_COMPRESSION > packed.data.len() as u64 {
            return Err(Malformed::ImpossibleSize(id.name()));
        }
        packed.decompress().map_err(Malformed::other)
    }

    pub(crate) fn functions(&self) -> Result<Functions<'a>> {
        if !self.file.is_little_endian() {
            return Err(Malformed::BigEndian);
        }
        Ok(Functions {
            records: sections::records(self.data(Section::Functions)?)?,
            file_tables: sections::file_tables(self.data(Section::Files)?)?,
        })
    }

    /// Calls `visit` with the digest and the text of each function's symbol.
    pub(crate) fn symbols(&self, mut visit: impl FnMut(u64, &[u8])) -> Result<()> {
        let mut cursor = Cursor::new(self.data(Section::Symbols)?);
        cursor.skip_zeros();
        while !cursor.is_empty() {
            let block = cursor.string_block()?;
            for name in block.split(|&byte| byte == SYMBOL_SEPARATOR) {
                visit(Digest::of(name).short(), name);
            }
            cursor.skip_zeros();
        }
        Ok(())
    }
}

/// The instrumented functions of one binary.
pub(crate) struct Functions<'a> {
    pub(crate) records: Vec<Record<'a>>,
    file_tables: HashMap<u64, Vec<PathBuf>>,
}

impl Functions<'_> {
    /// The file that defines a function, and its regions there.
    pub(crate) fn decode(&self, record: &Record<'_>) -> Result<(&Path, Mapping)> {
        let table = self.file_tables.get(&record.file_table);
        Mapping::decode(record.encoded, table.ok_or(Malformed::UnlistedFile)?)
    }

    /// Gives each of clang's placeholders a key that no real function has.
    pub(crate) fn set_native_placeholders_apart(&mut self) {
        let tables = &self.file_tables;
        let is_native = |table: &&Vec<PathBuf>| table.iter().any(|path| is_c_family(path));
        let native: HashMap<_, _> = tables.iter().filter(|(_, it)| is_native(it)).collect();
        for record in &mut self.records {
            if record.key.hash == 0
                && let Some(table) = native.get(&record.file_table)
                && let Ok((_, mapping)) = Mapping::decode(record.encoded, table)
                && mapping.is_native_placeholder()
            {
                record.key.hash = FunctionKey::NATIVE_PLACEHOLDER;
            }
        }
    }

    /// Every source file that the binary names, some more than once.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        // The first entry of a table is the compiler's working folder.
        self.file_tables
            .values()
            .flat_map(|table| table.iter().skip(1))
    }
}
