//! Finds the calls that count blocks which nobody will ask about.
//!
//! LLVM can put block counters only in a whole crate, std's generics included, and a call in every
//! block makes busy code several times slower. A wrapped body is always in a closure or an `async`
//! block, so the calls in all other functions can become instructions that do nothing.

use std::sync::LazyLock;

use object::{Architecture, Object, ObjectSection, ObjectSymbol, SymbolKind};
use regex::Regex;

use super::blocks;
use super::error::{Malformed, Result};

/// The function that each block calls first.
const CALLBACK: &str = "__sanitizer_cov_trace_pc_guard";

/// Matches a closure that std defines, by the first crate in its symbol.
static CLOSURE_OF_STD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        "^_RNC(?:I|N[a-zA-Z]|[MX](?:s[0-9a-zA-Z]*_)?)*",
        "C(?:s[0-9a-zA-Z]*_)?(?:3std|4core|5alloc)",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// Bytes to write over a part of a file.
pub(crate) struct Patch {
    pub(crate) offset: u64,
    pub(crate) bytes: Vec<u8>,
}

/// The processors whose calls we know.
#[derive(Clone, Copy)]
enum Processor {
    X86_64,
    Aarch64,
}

/// The binary's code without the needless calls. It is `None` if they cannot be found.
pub(super) fn without_needless_calls(file: &object::File<'_>) -> Result<Option<Patch>> {
    let processor = match file.architecture() {
        Architecture::X86_64 => Processor::X86_64,
        Architecture::Aarch64 => Processor::Aarch64,
        _ => return Ok(None),
    };
    let Some(text) = file.section_by_name(".text") else {
        return Ok(None);
    };
    let (Some(callback), Some((offset, _))) = (file.symbol_by_name(CALLBACK), text.file_range())
    else {
        return Ok(None);
    };
    let blocks = blocks::read(file)?;
    let mut bytes = text.data().map_err(Malformed::other)?.to_vec();
    let index_of = |address: u64| address.wrapping_sub(text.address()) as usize;

    for symbol in file.symbols() {
        if symbol.kind() != SymbolKind::Text || symbol.name().is_ok_and(may_be_wrapped_body) {
            continue;
        }
        let mut end = symbol.address().saturating_add(symbol.size());
        for block in blocks::between(&blocks, symbol.address(), end).iter().rev() {
            if let Some(code) = bytes.get_mut(index_of(block.address)..index_of(end)) {
                let distance = callback.address().wrapping_sub(block.address);
                processor.remove_first_call(code, distance.cast_signed());
            }
            end = block.address;
        }
    }
    Ok(Some(Patch { offset, bytes }))
}

/// Whether a symbol is that of a closure or an `async` block outside std, in either mangling.
fn may_be_wrapped_body(symbol: &str) -> bool {
    if symbol.starts_with("_R") {
        // The body of an async closure is a shim.
        symbol.starts_with("_RNS") || symbol.starts_with("_RNC") && !CLOSURE_OF_STD.is_match(symbol)
    } else {
        symbol.contains("$u7b$$u7b$closure")
    }
}

impl Processor {
    /// Overwrites the first call of the function that is `distance` bytes from the start of `code`.
    fn remove_first_call(self, code: &mut [u8], distance: i64) {
        let (step, nothing): (usize, &[u8]) = match self {
            Self::X86_64 => (1, &[0x0f, 0x1f, 0x44, 0x00, 0x00]),
            Self::Aarch64 => (4, &[0x1f, 0x20, 0x03, 0xd5]),
        };
        for at in (0..code.len()).step_by(step) {
            if self.call_distance(&code[at..]) == Some(distance.wrapping_sub(at as i64)) {
                code[at..at + nothing.len()].copy_from_slice(nothing);
                return;
            }
        }
    }

    /// If the code starts with a direct call, how far its target is from there.
    fn call_distance(self, code: &[u8]) -> Option<i64> {
        match (self, code) {
            (Self::X86_64, &[0xe8, a, b, c, d, ..]) => {
                Some(i64::from(i32::from_le_bytes([a, b, c, d])) + 5)
            }
            // `bl` has a signed number of words in its lower 26 bits.
            (Self::Aarch64, &[a, b, c, d @ 0x94..=0x97, ..]) => {
                Some(i64::from(i32::from_le_bytes([a, b, c, d]) << 6 >> 4))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_call_of_the_callback_is_removed() {
        let mut code = [0xe8, 1, 0, 0, 0, 0xe8, 0xf0, 0xff, 0xff, 0xff];
        Processor::X86_64.remove_first_call(&mut code, -6);
        assert_eq!(code, [0xe8, 1, 0, 0, 0, 0x0f, 0x1f, 0x44, 0, 0]);

        let mut code = [1, 0, 0, 0x94, 0xfd, 0xff, 0xff, 0x97];
        Processor::Aarch64.remove_first_call(&mut code, -8);
        assert_eq!(code, [1, 0, 0, 0x94, 0x1f, 0x20, 0x03, 0xd5]);
    }

    #[test]
    fn closures_outside_std_keep_their_calls() {
        assert!(may_be_wrapped_body("_RNCNCNvCs1_4demo3get00B5_"));
        assert!(may_be_wrapped_body(
            "_ZN4demo3get28_$u7b$$u7b$closure$u7d$$u7d$17h0E"
        ));
        assert!(!may_be_wrapped_body("_RNvCs1_4demo3get"));
        assert!(!may_be_wrapped_body(
            "_RNCINvNtCs2_4core4iter3mapmE0Cs1_4demo"
        ));
    }
}
