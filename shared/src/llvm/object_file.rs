//! The parts of a relocatable ELF file that say what its code does.

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, Rela as _, SectionHeader, Sym};
use object::{LittleEndian, SymbolIndex};

use super::error::{Malformed, Result};

const ENDIAN: LittleEndian = LittleEndian;

const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";
const MEMBER_HEADER_SIZE: usize = 60;

/// The sections and symbols of one object file, by their indices in it.
pub(super) struct ObjectFile<'a> {
    pub(super) sections: Vec<Section<'a>>,
    pub(super) symbols: Vec<Symbol<'a>>,
}

#[derive(Default)]
pub(super) struct Section<'a> {
    pub(super) name: &'a [u8],
    /// Whether it is in memory when the program runs. Nothing more is read of one that is not.
    pub(super) is_loaded: bool,
    /// A section of zeros has a size and no bytes.
    pub(super) bytes: &'a [u8],
    pub(super) size: u64,
    pub(super) alignment: u64,
    pub(super) pool: Option<Pool>,
    /// The name of its group. The linker keeps one group of each name.
    pub(super) group: Option<&'a [u8]>,
    pub(super) relocations: Vec<Relocation>,
}

/// How a section of unrelated constants is divided.
#[derive(Clone, Copy)]
pub(super) enum Pool {
    /// Into strings that end with a zero, whose characters have this size.
    Strings(usize),
    /// Into values of this size.
    Values(usize),
}

/// A place in a section to which the linker writes an address.
#[derive(Clone, Copy)]
pub(super) struct Relocation {
    pub(super) offset: u64,
    pub(super) kind: u32,
    pub(super) symbol: usize,
    pub(super) addend: i64,
}

pub(super) struct Symbol<'a> {
    pub(super) name: &'a [u8],
    pub(super) kind: SymbolKind,
    /// It is `None` if another file defines the symbol.
    pub(super) section: Option<usize>,
    /// Its offset in the section.
    pub(super) value: u64,
    pub(super) size: u64,
    pub(super) is_global: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SymbolKind {
    Function,
    Data,
    /// The start of a section.
    Section,
    Other,
}

impl<'a> ObjectFile<'a> {
    /// Reads a 64-bit little-endian file. Others keep their addends in the code, and are refused.
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let header = FileHeader64::<LittleEndian>::parse(bytes).map_err(Malformed::other)?;
        header.endian().map_err(Malformed::other)?;
        if ![elf::EM_X86_64, elf::EM_AARCH64].contains(&header.e_machine(ENDIAN)) {
            return Err(Malformed::other("it is not for x86-64 or AArch64"));
        }
        Self::read(header, bytes)
            .map_err(Malformed::other)?
            .ok_or_else(|| Malformed::other("it has relocations of a form that is not read"))
    }

    fn read(header: &FileHeader64<LittleEndian>, bytes: &'a [u8]) -> object::Result<Option<Self>> {
        let section_table = header.sections(ENDIAN, bytes)?;
        let symbol_table = section_table.symbols(ENDIAN, bytes, elf::SHT_SYMTAB)?;

        let mut symbols = Vec::with_capacity(symbol_table.len());
        for (index, symbol) in symbol_table.iter().enumerate() {
            let section = symbol_table.symbol_section(ENDIAN, symbol, SymbolIndex(index))?;
            symbols.push(Symbol {
                name: symbol_table.symbol_name(ENDIAN, symbol)?,
                kind: match symbol.st_type() {
                    elf::STT_FUNC => SymbolKind::Function,
                    elf::STT_OBJECT | elf::STT_TLS => SymbolKind::Data,
                    elf::STT_SECTION => SymbolKind::Section,
                    _ => SymbolKind::Other,
                },
                section: section.map(|index| index.0),
                value: symbol.st_value(ENDIAN),
                size: symbol.st_size(ENDIAN),
                is_global: !symbol.is_local(),
            });
        }

        let mut sections = Vec::with_capacity(section_table.len());
        for section in section_table.iter() {
            let flags = section.sh_flags(ENDIAN);
            if !flags.contains(elf::SHF_ALLOC) {
                sections.push(Section::default());
                continue;
            }
            let entry_size = section.sh_entsize(ENDIAN) as usize;
            let pool = match flags.contains(elf::SHF_STRINGS) {
                true => Pool::Strings(entry_size),
                false => Pool::Values(entry_size),
            };
            sections.push(Section {
                name: section_table.section_name(ENDIAN, section)?,
                is_loaded: true,
                bytes: section.data(ENDIAN, bytes)?,
                size: section.sh_size(ENDIAN),
                alignment: section.sh_addralign(ENDIAN),
                pool: (flags.contains(elf::SHF_MERGE) && entry_size > 0).then_some(pool),
                ..Section::default()
            });
        }

        for section in section_table.iter() {
            let about = section.sh_info(ENDIAN) as usize;
            if let Some((_, members)) = section.group(ENDIAN, bytes)? {
                for member in members {
                    if let Some(member) = sections.get_mut(member.get(ENDIAN) as usize) {
                        member.group = symbols.get(about).map(|symbol| symbol.name);
                    }
                }
            } else if let Some((entries, _)) = section.rela(ENDIAN, bytes)? {
                let Some(target) = sections.get_mut(about).filter(|it| it.is_loaded) else {
                    continue;
                };
                target.relocations.extend(entries.iter().map(relocation));
            } else if [elf::SHT_REL, elf::SHT_CREL].contains(&section.sh_type(ENDIAN))
                && sections.get(about).is_some_and(|it| it.is_loaded)
            {
                return Ok(None);
            }
        }
        Ok(Some(Self { sections, symbols }))
    }
}

fn relocation(entry: &elf::Rela64<LittleEndian>) -> Relocation {
    Relocation {
        offset: entry.r_offset(ENDIAN),
        kind: entry.r_type(ENDIAN, false).0,
        symbol: entry.r_sym(ENDIAN, false) as usize,
        addend: entry.r_addend(ENDIAN),
    }
}

impl<'a> Section<'a> {
    /// The one constant that starts at an offset, if this section is a pool of them.
    pub(super) fn constant_at(&self, offset: u64) -> Option<&'a [u8]> {
        let rest = self.bytes.get(usize::try_from(offset).ok()?..)?;
        match self.pool? {
            Pool::Values(size) => rest.get(..size),
            Pool::Strings(width) => {
                let is_zero = |character: &[u8]| character.iter().all(|&byte| byte == 0);
                let length = rest.chunks_exact(width).position(is_zero)?;
                rest.get(..(length + 1) * width)
            }
        }
    }
}

/// The object files in an archive such as an rlib. Any other file is itself the one object.
pub(super) fn objects_in(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    let Some(mut rest) = bytes.strip_prefix(ARCHIVE_MAGIC) else {
        return Ok(vec![bytes]);
    };
    let mut objects = Vec::new();
    while !rest.is_empty() {
        let cut_short = || Malformed::CutShort(bytes.len());
        let (header, after) = rest
            .split_at_checked(MEMBER_HEADER_SIZE)
            .ok_or_else(cut_short)?;
        let size = String::from_utf8_lossy(&header[48..58]);
        let size: usize = size.trim().parse().map_err(Malformed::other)?;
        let member = after.get(..size).ok_or_else(cut_short)?;
        // The tables of symbols and of long names are called `/`, `/SYM64/` and `//`.
        let is_table = header[0] == b'/' && !header[1].is_ascii_digit();
        if !is_table && !header.starts_with(b"lib.rmeta") {
            objects.push(member);
        }
        rest = after.get(size + size % 2..).unwrap_or_default();
    }
    Ok(objects)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn member(name: &str, body: &str) -> String {
        let padding = "\n".repeat(body.len() % 2);
        format!("{name:<48}{:<10}`\n{body}{padding}", body.len())
    }

    #[test]
    fn an_archive_gives_its_members_without_its_tables() {
        let members = [
            member("/", "table"),
            member("lib.rmeta/", "types"),
            member("/0", "odd"),
            member("a.o/", "even"),
        ];
        let archive = format!("!<arch>\n{}", members.concat());
        let objects = objects_in(archive.as_bytes()).unwrap();
        assert_eq!(objects, [&b"odd"[..], b"even"]);
        assert!(objects_in(&archive.as_bytes()[..archive.len() - 1]).is_err());
    }

    #[test]
    fn a_pool_gives_only_the_constant_that_is_asked_for() {
        let pool = |pool| Section {
            bytes: b"ab\0cd\0",
            pool: Some(pool),
            ..Section::default()
        };
        assert_eq!(pool(Pool::Strings(1)).constant_at(3), Some(&b"cd\0"[..]));
        assert_eq!(pool(Pool::Values(2)).constant_at(0), Some(&b"ab"[..]));
        assert_eq!(pool(Pool::Values(2)).constant_at(5), None);
    }

    #[test]
    fn bitcode_is_refused() {
        assert!(ObjectFile::parse(b"BC\xc0\xde").is_err());
    }
}
