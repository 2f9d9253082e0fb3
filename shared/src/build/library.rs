//! Tells whether a compiled library holds instrumented code, without reading much of it.

use std::path::Path;

use memchr::memmem;

use crate::llvm::{Binary, archive_members};
use crate::system::files;

/// Each instrumented function has a symbol that starts so.
const RECORD_SYMBOL: &[u8] = b"__covrec_";

/// Whether a file is an instrumented rlib or shared library.
pub(super) fn is_instrumented(path: &Path) -> bool {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("rlib") => files::map(path).is_ok_and(|bytes| {
            // The first member lists the symbols of the others.
            let symbols = archive_members(&bytes).next();
            symbols.is_some_and(|index| memmem::find(index, RECORD_SYMBOL).is_some())
        }),
        Some("so" | "dylib" | "dll") => files::map(path)
            .is_ok_and(|bytes| Binary::parse(&bytes).is_ok_and(|binary| binary.is_instrumented())),
        _ => false,
    }
}
