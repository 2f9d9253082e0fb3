//! What PE files need, since Microsoft's linker gives profiles no build id and merges the section of
//! records into `.data`.

use memchr::memmem;
use object::write::{Comdat, Object, SectionId, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, ComdatKind, Endianness, Object as _, ObjectSection, SectionKind,
    SymbolFlags, SymbolKind, SymbolScope,
};

/// The startup object puts these around the records.
const BEFORE_RECORDS: &[u8; 16] = b"covsnap: records";
const AFTER_RECORDS: &[u8; 16] = b"covsnap: the end";

/// The runtime takes the counters to start after a marker of one byte. With this many bytes before
/// that, they are aligned in the mapped profile, as atomic additions need them to be.
const BEFORE_COUNTERS: [u8; 7] = [0; 7];

const ALIGNMENT: u64 = 8;

/// The records of a PE file, or `None` if it was linked without the startup object.
pub(super) fn marked_records<'a>(file: &object::File<'a>) -> Option<&'a [u8]> {
    let section = file
        .section_by_name(".lprfd")
        .or_else(|| file.section_by_name(".data"))?;
    let data = section.data().ok()?;
    let start = memmem::find(data, BEFORE_RECORDS)? + BEFORE_RECORDS.len();
    let length = memmem::find(&data[start..], AFTER_RECORDS)?;
    Some(&data[start..start + length])
}

/// The startup object for a Windows target. `default_profile` ends with a zero.
pub(super) fn startup_object(
    architecture: Architecture,
    default_profile: &[u8],
) -> Option<Vec<u8>> {
    let mut object = Object::new(BinaryFormat::Coff, architecture, Endianness::Little);
    // A linker sorts the parts of a section by what follows the `$`. The runtime has `A` and `Z`.
    add_section(&mut object, ".lprfc$0", &BEFORE_COUNTERS);
    add_section(&mut object, ".lprfd$0", BEFORE_RECORDS);
    add_section(&mut object, ".lprfd$ZZ", AFTER_RECORDS);

    let bias = "__llvm_profile_counter_bias";
    define_shared(&mut object, bias, &[0; 8], ComdatKind::Any);
    // Rustc defines this too, as a name that is shorter than any path of ours.
    let file_name = "__llvm_profile_filename";
    define_shared(&mut object, file_name, default_profile, ComdatKind::Largest);
    object.write().ok()
}

fn add_section(object: &mut Object<'_>, name: &str, bytes: &[u8]) -> SectionId {
    let section = object.add_section(Vec::new(), name.into(), SectionKind::Data);
    object.append_section_data(section, bytes, ALIGNMENT);
    section
}

/// Adds a variable that other objects may define too. `kind` says which one the linker keeps.
fn define_shared(object: &mut Object<'_>, name: &str, bytes: &[u8], kind: ComdatKind) {
    let section = add_section(object, ".data", bytes);
    // The section's own symbol must come before the variable's.
    object.section_symbol(section);
    let symbol = object.add_symbol(Symbol {
        name: name.into(),
        value: 0,
        size: bytes.len() as u64,
        kind: SymbolKind::Data,
        scope: SymbolScope::Linkage,
        weak: false,
        section: SymbolSection::Section(section),
        flags: SymbolFlags::None,
    });
    object.add_comdat(Comdat {
        kind,
        symbol,
        sections: vec![section],
    });
}

#[cfg(test)]
mod tests {
    use crate::llvm::{Binary, Malformed, Profile};
    use crate::system::testing::fixture;

    fn sample(name: &str) -> Vec<u8> {
        std::fs::read(fixture(&format!("llvm/{name}"))).unwrap()
    }

    #[test]
    fn the_counters_are_the_same_with_and_without_padding_before_them() {
        for name in ["windows.profraw", "windows-plain.profraw"] {
            let bytes = sample(name);
            let profile = Profile::parse(&bytes).unwrap();
            let counters: Vec<u64> = profile.counters(0..profile.len()).collect();
            assert_eq!(counters, [0, 0, 1, 6, 2, 0], "{name}");
        }
    }

    #[test]
    fn functions_whose_counters_are_out_of_step_are_refused() {
        const SECOND_POINTER: usize = 208;
        let mut bytes = sample("windows-plain.profraw");
        bytes[SECOND_POINTER] -= 1;
        let expected = Malformed::CountersOutsideProfile(1);
        assert_eq!(Profile::parse(&bytes).err(), Some(expected));
    }

    #[test]
    fn a_program_with_no_section_of_records_needs_no_dwarf() {
        let bytes = sample("windows.pe");
        let binary = Binary::parse(&bytes).unwrap();
        assert!(binary.is_instrumented() && !binary.has_records());
        assert!(!binary.lacks_dwarf());
    }

    #[test]
    fn a_profile_is_tied_to_its_program_and_to_no_other() {
        let id_of = |bytes: &[u8]| Binary::parse(bytes).unwrap().build_id().unwrap();
        let profile_bytes = sample("windows.profraw");
        let profile = Profile::parse(&profile_bytes).unwrap();
        let mut program = sample("windows.pe");
        assert_eq!(Some(id_of(&program)), profile.build_id);

        // The records come before the mapping, which has the hash too.
        let (key, _) = profile.records[1];
        let hash = memchr::memmem::find(&program, &key.hash.to_le_bytes()).unwrap();
        program[hash] ^= 1;
        assert_ne!(Some(id_of(&program)), profile.build_id);
    }

    #[test]
    fn only_a_program_without_the_startup_object_hides_its_id() {
        let hides = |name| Binary::parse(&sample(name)).unwrap().hides_its_id();
        assert!(hides("windows-plain.pe"));
        assert!(!hides("windows.pe"));
    }
}
