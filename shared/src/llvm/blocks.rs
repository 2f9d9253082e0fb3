//! The blocks that LLVM's sanitizer coverage counts in an ELF file, and where they are.

use object::{Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget};

use super::error::{Malformed, Result};

/// The section with an entry for each block, in the order of the counters.
const TABLE: &str = "__sancov_pcs";

/// An entry is an address and a word of flags.
const ENTRY_SIZE: usize = 16;

/// A stretch of machine code that has a counter. It ends at the next one, or with its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Block {
    pub(super) address: u64,
    /// The index of its counter.
    pub(super) counter: u32,
}

pub(super) fn has_blocks(file: &object::File<'_>) -> bool {
    file.section_by_name(TABLE).is_some()
}

/// The blocks of a binary, in the order of their addresses.
pub(super) fn read(file: &object::File<'_>) -> Result<Vec<Block>> {
    let Some(table) = file.section_by_name(TABLE) else {
        return Ok(Vec::new());
    };
    let (entries, _) = table
        .data()
        .map_err(Malformed::other)?
        .as_chunks::<ENTRY_SIZE>();
    let mut blocks = Vec::with_capacity(entries.len());
    for (counter, &entry) in (0..).zip(entries) {
        // The address is the lower half.
        let address = u128::from_le_bytes(entry) as u64;
        blocks.push(Block { address, counter });
    }

    // In a file that can be loaded anywhere, the loader fills the addresses in.
    for (place, relocation) in file.dynamic_relocations().into_iter().flatten() {
        let offset = place.wrapping_sub(table.address());
        if let Some(block) = blocks.get_mut((offset / ENTRY_SIZE as u64) as usize)
            && !relocation.has_implicit_addend()
        {
            let base = symbol_address(file, relocation.target()).unwrap_or(0);
            block.address = base.wrapping_add_signed(relocation.addend());
        }
    }
    blocks.sort_unstable();
    Ok(blocks)
}

fn symbol_address(file: &object::File<'_>, target: RelocationTarget) -> Option<u64> {
    let RelocationTarget::Symbol(index) = target else {
        return None;
    };
    let symbol = file.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
    Some(symbol.address())
}

/// The blocks that start from `start` up to `end`.
pub(super) fn between(blocks: &[Block], start: u64, end: u64) -> &[Block] {
    let rest = &blocks[blocks.partition_point(|block| block.address < start)..];
    &rest[..rest.partition_point(|block| block.address < end)]
}
