//! A small object file, linked into measured programs on Linux, that sets two defaults of the profiler runtime.

use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};

/// The linker is told to use this for `__llvm_profile_filename`, which rustc has already defined.
pub(crate) const DEFAULT_PROFILE_SYMBOL: &str = "__covsnap_default_profile";

/// With it, a program started with an empty environment writes to `default_profile` and not among the sources, and
/// one with no function of its own does not complain that it has no counters to map.
///
/// `None` for an architecture whose objects need flags that only its compiler knows.
pub(crate) fn startup_object(triple: &str, default_profile: &str) -> Option<Vec<u8>> {
    let architecture = match triple.split('-').next()? {
        "x86_64" if !triple.ends_with("x32") => Architecture::X86_64,
        "aarch64" => Architecture::Aarch64,
        "i586" | "i686" => Architecture::I386,
        _ => return None,
    };
    let mut object = Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
    let section = object.section_id(StandardSection::Data);
    let pattern = [default_profile.as_bytes(), b"\0"].concat();
    for (name, bytes) in [
        ("__llvm_profile_counter_bias", &[0; 8][..]),
        (DEFAULT_PROFILE_SYMBOL, &pattern),
    ] {
        let symbol = object.add_symbol(Symbol {
            name: name.into(),
            value: 0,
            size: 0,
            kind: SymbolKind::Data,
            scope: SymbolScope::Linkage,
            weak: false,
            section: SymbolSection::Undefined,
            flags: SymbolFlags::None,
        });
        object.add_symbol_data(symbol, section, bytes, 8);
    }
    object.write().ok()
}
