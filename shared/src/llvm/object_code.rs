//! Cuts an object file into pieces of code and data, and finds which piece refers to which.
//!
//! The compiler gives each function and each static a section, so a piece is a section, or one
//! constant of a pool. Before linking, its bytes hold no address.

use std::collections::HashMap;

use memchr::memmem;

use super::error::Result;
use super::fingerprint::{Fingerprint, hash_of, stable_name};
use super::object_file::{ObjectFile, Relocation, Section, Symbol, SymbolKind, objects_in};
use super::positions;
use crate::system::Digest;

const COUNTERS_SECTION: &[u8] = b"__llvm_prf_cnts";

/// The group of a function's counters has this before the function's symbol.
const COUNTERS_PREFIX: &[u8] = b"__profc_";

/// The program uses a section with such a name only where its code refers to it. Any other may be
/// found by its name, as constructors and `linkme`'s slices are.
#[rustfmt::skip]
const PASSIVE_SECTIONS: [&str; 15] = [
    ".text", ".rodata", ".data", ".bss", ".tdata", ".tbss", ".ltext", ".lrodata", ".ldata", ".lbss",
    ".gcc_except_table", ".eh_frame", ".note", ".debug_gdb_scripts", ".sframe",
];

/// The sections and symbols that instrumentation adds start so.
const INSTRUMENTATION: [&str; 6] = [
    "__llvm_",
    "__sancov_",
    "__profc_",
    "__profd_",
    "__profbm_",
    "__covrec_",
];

/// The pieces of one object file.
#[derive(Default)]
pub(crate) struct ObjectCode {
    pub(super) pieces: Vec<Piece>,
    /// The hash of each symbol that other files can refer to, and its place.
    pub(super) exports: Vec<(u64, Place)>,
    /// The pieces that the loader, or code that is not read, can reach. Each has the hash of the
    /// name by which they do.
    pub(super) roots: Vec<Root>,
    /// Libtest's description of each test, under the hash of each string in it. One is the name.
    pub(super) tests: Vec<(u64, usize)>,
}

#[derive(Default)]
pub(super) struct Piece {
    /// Its bytes, and where it has references.
    pub(super) own: Fingerprint,
    /// What those refer to, in order.
    pub(super) links: Vec<Link>,
    /// If it is a function with counters, the digest by which profiles know its symbol.
    pub(super) counted: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Link {
    Here(Place),
    /// A symbol of another file. Its name stands for it, unless that file is read too.
    Elsewhere(Fingerprint),
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) piece: usize,
    pub(super) offset: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Root {
    pub(super) name: u64,
    pub(super) piece: usize,
    /// Whether many files have it, of which the linker keeps one.
    pub(super) is_repeated: bool,
}

impl ObjectCode {
    /// Reads an object file, or each one in an archive.
    pub(crate) fn read_all(bytes: &[u8]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for object in objects_in(bytes)? {
            all.push(Cutter::new(&ObjectFile::parse(object)?).cut());
        }
        Ok(all)
    }
}

/// The first pieces are the file's sections, with the same numbers.
struct Cutter<'a> {
    file: &'a ObjectFile<'a>,
    code: ObjectCode,
    /// The bytes of each piece.
    bytes: Vec<&'a [u8]>,
    /// The piece of each constant, by its pool and its offset there.
    constants: HashMap<(usize, u64), usize>,
}

impl<'a> Cutter<'a> {
    fn new(file: &'a ObjectFile<'a>) -> Self {
        let mut code = ObjectCode::default();
        code.pieces.resize_with(file.sections.len(), Piece::default);
        Self {
            file,
            code,
            bytes: file.sections.iter().map(|section| section.bytes).collect(),
            constants: HashMap::new(),
        }
    }

    fn cut(mut self) -> ObjectCode {
        let file = self.file;
        for (index, section) in file.sections.iter().enumerate() {
            if section.name == COUNTERS_SECTION {
                self.code.pieces[index].own = counters_of(section);
            } else if section.is_loaded && !is_only_for_tools(section.name) {
                self.add_section(index, section);
            }
        }
        for symbol in &file.symbols {
            self.add_symbol(symbol);
        }
        if let Some(main) = self.main_of_tests() {
            self.take_out_tests(main);
        }
        self.code
    }

    fn add_section(&mut self, index: usize, section: &Section<'_>) {
        let mut links = Vec::with_capacity(section.relocations.len());
        let mut references = Vec::with_capacity(section.relocations.len());
        for relocation in &section.relocations {
            let (link, addend) = self.follow(relocation);
            links.push(link);
            references.push((relocation.offset, relocation.kind, addend));
        }

        let file_name = match (&links[..], &references[..]) {
            (&[Link::Here(place)], &[(0, _, 0)]) => self.bytes[place.piece],
            _ => &[],
        };
        let (bytes, position) = positions::split_location(section.bytes, file_name);
        let own = Fingerprint {
            code: hash_of((bytes, section.size, section.alignment, references)),
            positions: hash_of(position),
            sees_positions: positions::is_named_in(bytes),
        };
        self.code.pieces[index] = Piece {
            own,
            links,
            counted: None,
        };
        if !is_passive(section.name) {
            self.code.roots.push(Root {
                name: hash_of(section.name),
                piece: index,
                is_repeated: section.group.is_some(),
            });
        }
    }

    /// What a relocation refers to, and what is then added to that address.
    fn follow(&mut self, relocation: &Relocation) -> (Link, i64) {
        let Some(symbol) = self.file.symbols.get(relocation.symbol) else {
            return (Link::Elsewhere(Fingerprint::default()), relocation.addend);
        };
        // Against the start of a pool, the addend says which constant is meant.
        if symbol.kind == SymbolKind::Section
            && let Some(section) = symbol.section
            && let Some(place) = self.constant(section, relocation.addend.cast_unsigned())
        {
            return (Link::Here(place), 0);
        }
        let link = match self.place_of(symbol) {
            Some(place) => Link::Here(place),
            None => Link::Elsewhere(Fingerprint {
                code: hash_of(symbol.name),
                positions: 0,
                sees_positions: positions::is_read_by(symbol.name),
            }),
        };
        (link, relocation.addend)
    }

    fn place_of(&mut self, symbol: &Symbol<'_>) -> Option<Place> {
        let section = symbol.section.filter(|&it| it < self.file.sections.len())?;
        if symbol.kind != SymbolKind::Section
            && let Some(place) = self.constant(section, symbol.value)
        {
            return Some(place);
        }
        Some(Place {
            piece: section,
            offset: symbol.value,
        })
    }

    /// The piece of the constant at an offset, if the section is a pool.
    fn constant(&mut self, section: usize, offset: u64) -> Option<Place> {
        let bytes = self.file.sections.get(section)?.constant_at(offset)?;
        let piece = *self.constants.entry((section, offset)).or_insert_with(|| {
            let own = Fingerprint {
                sees_positions: positions::is_named_in(bytes),
                ..Fingerprint::of(bytes)
            };
            self.bytes.push(bytes);
            self.code.pieces.push(Piece {
                own,
                ..Piece::default()
            });
            self.code.pieces.len() - 1
        });
        Some(Place { piece, offset: 0 })
    }

    fn add_symbol(&mut self, symbol: &Symbol<'_>) {
        if symbol.kind == SymbolKind::Section || is_anonymous(symbol.name) && !symbol.is_global {
            return;
        }
        let Some(place) = self.place_of(symbol) else {
            return;
        };
        if symbol.is_global {
            let name = hash_of(symbol.name);
            self.code.exports.push((name, place));
            if is_known_outside(symbol.name) {
                self.code.roots.push(Root {
                    name,
                    piece: place.piece,
                    is_repeated: true,
                });
            }
        }
        let counted = self.is_counted(symbol);
        let piece = &mut self.code.pieces[place.piece];
        if counted {
            piece.counted = Some(Digest::of(symbol.name).short());
        }
        if symbol.kind == SymbolKind::Function {
            piece.own.sees_positions |= positions::is_read_by(symbol.name);
        } else if symbol.kind == SymbolKind::Data && is_rust(symbol.name) {
            // Two statics that start with the same value are still two.
            piece.own.code = hash_of((piece.own.code, symbol.name));
        }
    }

    /// Whether a symbol is a function that fills its section and has counters of its own.
    fn is_counted(&self, symbol: &Symbol<'_>) -> bool {
        let sections = &self.file.sections;
        let Some(index) = symbol.section else {
            return false;
        };
        let is_own_counters = |link: &Link| match link {
            Link::Here(place) => sections.get(place.piece).is_some_and(|section| {
                section.name == COUNTERS_SECTION && owner_of(section) == Some(symbol.name)
            }),
            Link::Elsewhere(_) => false,
        };
        symbol.kind == SymbolKind::Function
            && symbol.size == sections[index].size
            && self.code.pieces[index].links.iter().any(is_own_counters)
    }

    /// The `main` that rustc writes for a test binary, which hands libtest a table of the tests.
    fn main_of_tests(&self) -> Option<usize> {
        let is_wanted =
            |symbol: &Symbol<'_>| symbol.section.is_none() && is_libtests_main(symbol.name);
        let libtest = self.file.symbols.iter().position(is_wanted)?;
        let calls_it =
            |section: &Section<'_>| section.relocations.iter().any(|it| it.symbol == libtest);
        self.file.sections.iter().position(calls_it)
    }

    /// Parts `main` from its table. Each test then depends on its own entry, and not on the others.
    fn take_out_tests(&mut self, main: usize) {
        let mut tables = self.pieces_linked_from(main);
        tables.retain(|&piece| !self.code.pieces[piece].links.is_empty());
        tables.dedup();
        let [table] = tables[..] else {
            return;
        };
        let entries = self.pieces_linked_from(table);
        if self.bytes[table].len() != entries.len() * size_of::<u64>() {
            return;
        }
        // Its code has the number of tests.
        self.code.pieces[main] = Piece::default();
        for entry in entries {
            let Some(section) = self.file.sections.get(entry) else {
                continue;
            };
            let offsets: Vec<u64> = section.relocations.iter().map(|it| it.offset).collect();
            let bytes = positions::without_span(section.bytes);
            self.code.pieces[entry].own = Fingerprint::of((bytes, offsets));
            for piece in self.pieces_linked_from(entry) {
                let text = String::from_utf8_lossy(self.bytes[piece]);
                self.code.tests.push((hash_of(&*text), entry));
            }
        }
    }

    fn pieces_linked_from(&self, piece: usize) -> Vec<usize> {
        let mut pieces = Vec::new();
        for link in &self.code.pieces[piece].links {
            if let Link::Here(place) = link {
                pieces.push(place.piece);
            }
        }
        pieces
    }
}

/// The symbol of the function that a section has the counters of.
fn owner_of<'a>(counters: &Section<'a>) -> Option<&'a [u8]> {
    counters.group?.strip_prefix(COUNTERS_PREFIX)
}

/// Counters are known by their function, which matters where that is inlined into another.
fn counters_of(section: &Section<'_>) -> Fingerprint {
    let owner = String::from_utf8_lossy(owner_of(section).unwrap_or_default());
    Fingerprint::of(stable_name(&owner))
}

fn starts_with_any(name: &[u8], starts: &[&str]) -> bool {
    starts.iter().any(|it| name.starts_with(it.as_bytes()))
}

/// Whether no code refers to what a section holds, other than to count.
fn is_only_for_tools(section: &[u8]) -> bool {
    section == b".eh_frame" || starts_with_any(section, &INSTRUMENTATION)
}

fn is_passive(section: &[u8]) -> bool {
    PASSIVE_SECTIONS.iter().any(|start| {
        let rest = section.strip_prefix(start.as_bytes());
        matches!(rest, Some([] | [b'.', ..]))
    })
}

/// Whether the compiler made the name up. No name in source has a dot.
fn is_anonymous(symbol: &[u8]) -> bool {
    !is_rust(symbol) && symbol.contains(&b'.')
}

fn is_rust(symbol: &[u8]) -> bool {
    starts_with_any(symbol, &["_R", "_ZN"])
}

/// Whether std or a dependency may use a symbol, as with `main`, `#[no_mangle]` and the allocator.
fn is_known_outside(symbol: &[u8]) -> bool {
    if is_rust(symbol) {
        return memmem::find(symbol, b"7___rustc").is_some();
    }
    !is_anonymous(symbol)
        && !starts_with_any(symbol, &INSTRUMENTATION)
        && !symbol.starts_with(b"__rustc_debug_gdb")
}

fn is_libtests_main(symbol: &[u8]) -> bool {
    let symbol = String::from_utf8_lossy(symbol);
    symbol.contains("test_main")
        && format!("{:#}", rustc_demangle::demangle(&symbol)).starts_with("test::test_main")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constructors_and_named_sections_are_not_passive() {
        for name in [".text", ".text.f", ".data.rel.ro..L1", ".tbss.a"] {
            assert!(is_passive(name.as_bytes()), "{name}");
        }
        for name in [".init_array", ".ctors", "linkme_ALL", ".database"] {
            assert!(!is_passive(name.as_bytes()), "{name}");
        }
    }

    #[test]
    fn only_plain_names_and_the_allocator_are_known_outside() {
        for name in ["main", "malloc", "_RNvCs1_7___rustc12___rust_alloc"] {
            assert!(is_known_outside(name.as_bytes()), "{name}");
        }
        for name in ["_RNvCs1_1a1f", "anon.01.2", "__covrec_01", "DW.ref.f"] {
            assert!(!is_known_outside(name.as_bytes()), "{name}");
        }
    }
}
