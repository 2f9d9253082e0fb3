//! What Mach-O files need, since Apple's runtime maps the profile over the counters themselves.

use object::write::{MachOBuildVersion, Object};
use object::{Architecture, BinaryFormat, Endianness, Object as _, ObjectSection, macho};

/// The largest page of Apple's systems.
const PAGE: u64 = 0x4000;

/// Whether a section starts within a page, or has other data on its last one.
///
/// The runtime refuses to map counters of the first kind, and would wipe the data of the second.
pub(super) fn shares_a_page(file: &object::File<'_>, section: &object::Section<'_, '_>) -> bool {
    if section.size() == 0 {
        return false;
    }
    let end = section.address().saturating_add(section.size());
    let rest_of_page = end..end.checked_next_multiple_of(PAGE).unwrap_or(end);
    let mut others = file.sections().filter(|other| other.size() > 0);
    !section.address().is_multiple_of(PAGE)
        || others.any(|other| rest_of_page.contains(&other.address()))
}

/// An object file for macOS with nothing in it yet.
pub(super) fn empty_object(architecture: Architecture) -> Object<'static> {
    let mut object = Object::new(BinaryFormat::MachO, architecture, Endianness::Little);
    // The linker warns of an object that names no system, or a later one than the program's.
    let mut version = MachOBuildVersion::default();
    version.platform = macho::PLATFORM_MACOS;
    version.minos = macho::Version::new(10, 12, 0);
    object.set_macho_build_version(version);
    object
}
