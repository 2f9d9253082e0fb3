//! A small object file, linked into measured programs, that sets two defaults of the profiler
//! runtime.
//!
//! With it, a program that is started with an empty environment writes its profile where we want
//! it, and not among the sources. And a program with no function of its own does not complain that
//! it has no counters to map.

use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};

use super::{mach_o, pe};

/// An ELF linker is told to use this for `__llvm_profile_filename`, which rustc has already defined.
pub(crate) const DEFAULT_PROFILE_SYMBOL: &str = "__covsnap_default_profile";

/// The object file for a target. `default_profile` is the pattern for a profile's path.
///
/// Returns `None` for an architecture whose objects need flags that only its compiler knows.
pub(crate) fn startup_object(triple: &str, default_profile: &str) -> Option<Vec<u8>> {
    let is_windows = triple.contains("-windows");
    let architecture = match triple.split('-').next()? {
        "x86_64" if !triple.ends_with("x32") => Architecture::X86_64,
        "aarch64" => Architecture::Aarch64,
        "i586" | "i686" if !is_windows => Architecture::I386,
        "arm" | "armv7" => Architecture::Arm,
        _ => return None,
    };
    let c_string = format!("{default_profile}\0");
    if is_windows {
        return pe::startup_object(architecture, c_string.as_bytes());
    }
    if triple.ends_with("-apple-darwin") {
        let mut object = mach_o::empty_object(architecture);
        // In a Mach-O file rustc's own definition is weak, so this one replaces it.
        define(&mut object, "__llvm_profile_filename", c_string.as_bytes());
        return object.write().ok();
    }
    if !triple.contains("linux") {
        return None;
    }
    let mut object = Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    if architecture == Architecture::Arm {
        object.flags = FileFlags::Elf {
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            e_flags: elf::EF_ARM_EABI_VER5,
        };
    }
    // Without this note, the linker would make the stack executable.
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
    define(&mut object, "__llvm_profile_counter_bias", &[0; 8]);
    define(&mut object, DEFAULT_PROFILE_SYMBOL, c_string.as_bytes());
    object.write().ok()
}

/// Adds a variable that the rest of the program can link to.
fn define(object: &mut Object<'_>, name: &str, bytes: &[u8]) {
    const ALIGNMENT: u64 = 8;
    let section = object.section_id(StandardSection::Data);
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
    object.add_symbol_data(symbol, section, bytes, ALIGNMENT);
}
