//! Tells whether a compiled library holds instrumented code, without reading much of it.

use std::path::Path;

use memchr::memmem;

use crate::llvm::Binary;
use crate::system::files;

/// Each instrumented function has a symbol that starts so.
const RECORD_SYMBOL: &[u8] = b"__covrec_";

/// Whether a file is an instrumented rlib or shared library.
pub(super) fn is_instrumented(path: &Path) -> bool {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("rlib") => files::map(path).is_ok_and(|bytes| {
            symbol_index(&bytes).is_some_and(|index| memmem::find(index, RECORD_SYMBOL).is_some())
        }),
        Some("so" | "dylib" | "dll") => files::map(path)
            .is_ok_and(|bytes| Binary::parse(&bytes).is_ok_and(|binary| binary.is_instrumented())),
        _ => false,
    }
}

/// The first member of an archive, which lists the symbols of the others.
fn symbol_index(archive: &[u8]) -> Option<&[u8]> {
    const HEADER_LENGTH: usize = 60;
    const SIZE_FIELD: std::ops::Range<usize> = 48..58;
    let member = archive.strip_prefix(b"!<arch>\n")?;
    let size = std::str::from_utf8(member.get(SIZE_FIELD)?).ok()?;
    member
        .get(HEADER_LENGTH..)?
        .get(..size.trim().parse().ok()?)
}
