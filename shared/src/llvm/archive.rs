//! Static libraries, in the format of GNU `ar`.

use std::ops::Range;

use object::{Object, ObjectSymbol};

const MAGIC: &str = "!<arch>\n";
const HEADER_SIZE: usize = 60;
const SIZE_FIELD: Range<usize> = 48..58;

/// Wraps an object file, with the index of symbols that linkers need. It is `None` for other bytes.
pub(crate) fn archive_of(object: &[u8]) -> Option<Vec<u8>> {
    let file = object::File::parse(object).ok()?;
    let mut names = Vec::new();
    let mut count = 0;
    for symbol in file.symbols() {
        if symbol.is_global() && !symbol.is_undefined() {
            names.extend(symbol.name_bytes().ok()?);
            names.push(0);
            count += 1;
        }
    }
    names.resize(names.len().next_multiple_of(2), 0);

    // The index has the number of symbols, the offset of the member that defines each, and the names.
    let member_offset = MAGIC.len() + HEADER_SIZE + 4 * (1 + count) + names.len();
    let mut index = (count as u32).to_be_bytes().to_vec();
    index.extend((member_offset as u32).to_be_bytes().repeat(count));
    index.extend(names);

    let mut archive = MAGIC.as_bytes().to_vec();
    add_member(&mut archive, "/", &index);
    add_member(&mut archive, "covsnap.o/", object);
    Some(archive)
}

/// The bytes of each member of a library, up to any damage. Other files have none.
pub(crate) fn archive_members(archive: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = archive.strip_prefix(MAGIC.as_bytes()).unwrap_or_default();
    std::iter::from_fn(move || {
        let (header, after) = rest.split_at_checked(HEADER_SIZE)?;
        let size: usize = str::from_utf8(&header[SIZE_FIELD])
            .ok()?
            .trim()
            .parse()
            .ok()?;
        let member = after.get(..size)?;
        rest = after.get(size.next_multiple_of(2)..).unwrap_or_default();
        Some(member)
    })
}

/// A header has the name, the time, the user, the group, the mode and the size.
fn add_member(archive: &mut Vec<u8>, name: &str, bytes: &[u8]) {
    let size = bytes.len();
    archive.extend(format!("{name:16}{0:<12}{0:<6}{0:<6}{1:<8}{size:<10}`\n", 0, 644).bytes());
    archive.extend(bytes);
    archive.resize(archive.len().next_multiple_of(2), b'\n');
}
