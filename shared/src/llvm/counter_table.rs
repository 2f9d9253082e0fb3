//! Which function owns which counters, from the annotations that LLVM leaves in DWARF.
//!
//! Each function's counters are a variable in DWARF. Its children are annotations that give the
//! function's name, its hash and its number of counters.

use std::ops::Range;

use gimli::{
    Abbreviation, Abbreviations, AttributeValue, DwTag, Dwarf, EndianSlice, EntriesRaw,
    LittleEndian, Operation, Unit, UnitHeader,
};
use rayon::prelude::*;

use super::error::{Malformed, Result};
use super::ids::FunctionKey;
use crate::system::Digest;

type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// `DW_TAG_LLVM_annotation`.
const ANNOTATION: DwTag = DwTag(0x6000);

const COUNTER_SIZE: u64 = 8;

/// A function's place in the counter section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slots {
    pub(crate) key: FunctionKey,
    /// The indices of its counters.
    pub(crate) range: Range<usize>,
}

/// The owners of a binary's counters.
#[derive(Debug, Default)]
pub(crate) struct CounterTable {
    /// These are in order, and give every counter to exactly one function.
    pub(crate) slots: Vec<Slots>,
    /// The symbols that were asked for, by their digests. The binary's section of symbols lacks
    /// those that have counters.
    pub(crate) symbols: Vec<(u64, String)>,
}

/// Says whether the symbol with this digest is asked for.
pub(super) type Wanted<'a> = &'a (dyn Fn(u64) -> bool + Sync);

/// `section` is the range of addresses of the counters.
pub(super) fn read(
    dwarf: &Dwarf<Reader<'_>>,
    section: &Range<u64>,
    wanted: Wanted<'_>,
) -> Result<CounterTable> {
    let headers: Vec<_> = dwarf
        .units()
        .collect::<gimli::Result<_>>()
        .map_err(Malformed::other)?;
    let parts: Vec<CounterTable> = headers
        .into_par_iter()
        .map(|header| read_unit(dwarf, header, section, wanted))
        .collect::<gimli::Result<_>>()
        .map_err(Malformed::other)?;

    let mut table = CounterTable::default();
    for part in parts {
        table.slots.extend(part.slots);
        table.symbols.extend(part.symbols);
    }
    table
        .slots
        .sort_unstable_by_key(|slots| (slots.range.start, slots.range.end, slots.key));
    // Each copy of an inlined function is described, though the linker kept one set of counters.
    table.slots.dedup();

    let total = (section.end - section.start) / COUNTER_SIZE;
    check_one_owner_each(&table.slots, total as usize)?;
    Ok(table)
}

/// Checks that the sorted slots cover all counters, with no gap and no overlap.
fn check_one_owner_each(slots: &[Slots], total: usize) -> Result<()> {
    let end_of_section = total..total;
    let ranges = slots.iter().map(|slots| &slots.range);
    let mut next = 0;
    for range in ranges.chain([&end_of_section]) {
        if range.start > next {
            return Err(Malformed::UnownedCounter { index: next, total });
        }
        if range.start < next {
            let index = range.start;
            return Err(Malformed::SharedCounter { index, total });
        }
        next = range.end;
    }
    Ok(())
}

/// A variable that holds counters, as far as it has been read.
#[derive(Default)]
struct Variable {
    /// A function that the linker dropped has no address.
    address: Option<u64>,
    name: Option<u64>,
    hash: Option<u64>,
    counters: Option<u64>,
}

impl Variable {
    /// Returns `None` for a variable that turned out to hold no counters.
    fn into_slots(self, section: &Range<u64>) -> Option<Slots> {
        let address = self.address.filter(|address| section.contains(address))?;
        let start = ((address - section.start) / COUNTER_SIZE) as usize;
        Some(Slots {
            key: FunctionKey {
                name: self.name?,
                hash: self.hash?,
            },
            range: start..start.saturating_add(self.counters? as usize),
        })
    }
}

fn read_unit<'a>(
    dwarf: &Dwarf<Reader<'a>>,
    header: UnitHeader<Reader<'a>>,
    section: &Range<u64>,
    wanted: Wanted<'_>,
) -> gimli::Result<CounterTable> {
    let mut table = CounterTable::default();
    if !has_annotations(&*dwarf.abbreviations(&header)?) {
        return Ok(table);
    }

    let unit = dwarf.unit(header)?;
    let mut entries = unit.entries_raw(None)?;
    let mut open_variable: Option<Variable> = None;
    while !entries.is_empty() {
        let Some(abbreviation) = entries.read_abbreviation()? else {
            // A null entry ends a list of children.
            if let Some(variable) = open_variable.take()
                && let Some(slots) = variable.into_slots(section)
            {
                table.slots.push(slots);
            }
            continue;
        };

        if abbreviation.tag() == gimli::DW_TAG_variable && abbreviation.has_children() {
            let attributes = Attributes::read(&mut entries, abbreviation)?;
            open_variable = Some(Variable {
                address: address_of(dwarf, &unit, attributes.location)?,
                ..Variable::default()
            });
        } else if abbreviation.tag() == ANNOTATION
            && let Some(variable) = &mut open_variable
        {
            let attributes = Attributes::read(&mut entries, abbreviation)?;
            let (Some(label), Some(value)) = (attributes.name, attributes.constant) else {
                continue;
            };
            match dwarf.attr_string(&unit, label)?.slice() {
                b"Function Name" => {
                    let symbol = dwarf.attr_string(&unit, value)?;
                    let digest = Digest::of(symbol.slice()).short();
                    variable.name = Some(digest);
                    if wanted(digest) {
                        let symbol = symbol.to_string_lossy().into_owned();
                        table.symbols.push((digest, symbol));
                    }
                }
                b"CFG Hash" => variable.hash = number_in(&value),
                b"Num Counters" => variable.counters = number_in(&value),
                _ => {}
            }
        } else {
            entries.skip_attributes(abbreviation.attributes())?;
        }
    }
    Ok(table)
}

/// Most units are of dependencies, and can be passed over without reading their entries.
fn has_annotations(abbreviations: &Abbreviations) -> bool {
    (1..)
        .map_while(|code| abbreviations.get(code))
        .any(|abbreviation| abbreviation.tag() == ANNOTATION)
}

/// The attributes of an entry that we have a use for.
#[derive(Default)]
struct Attributes<'a> {
    location: Option<AttributeValue<Reader<'a>>>,
    name: Option<AttributeValue<Reader<'a>>>,
    constant: Option<AttributeValue<Reader<'a>>>,
}

impl<'a> Attributes<'a> {
    fn read(
        entries: &mut EntriesRaw<'_, Reader<'a>>,
        abbreviation: &Abbreviation,
    ) -> gimli::Result<Self> {
        let mut found = Self::default();
        for &specification in abbreviation.attributes() {
            let attribute = entries.read_attribute(specification)?;
            match specification.name() {
                gimli::DW_AT_location => found.location = Some(attribute.value()),
                gimli::DW_AT_name => found.name = Some(attribute.value()),
                gimli::DW_AT_const_value => found.constant = Some(attribute.value()),
                _ => {}
            }
        }
        Ok(found)
    }
}

fn number_in(value: &AttributeValue<Reader<'_>>) -> Option<u64> {
    value
        .udata_value()
        .or_else(|| value.sdata_value().map(i64::cast_unsigned))
}

fn address_of<'a>(
    dwarf: &Dwarf<Reader<'a>>,
    unit: &Unit<Reader<'a>>,
    location: Option<AttributeValue<Reader<'a>>>,
) -> gimli::Result<Option<u64>> {
    let Some(expression) = location.and_then(|location| location.exprloc_value()) else {
        return Ok(None);
    };
    let mut operations = expression.operations(unit.encoding());
    let base = match operations.next()? {
        Some(Operation::Address { address }) => address,
        Some(Operation::AddressIndex { index }) => dwarf.address(unit, index)?,
        _ => return Ok(None),
    };
    // Where LLVM merges globals, a variable is a place inside another.
    let offset = match operations.next()? {
        Some(Operation::PlusConstant { value }) => value,
        _ => 0,
    };
    Ok(Some(base.wrapping_add(offset)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks slots with these ranges in a section of four counters.
    fn check(ranges: [Range<usize>; 2], expected: Result<()>) {
        let key = FunctionKey { name: 0, hash: 0 };
        let slots = ranges.map(|range| Slots { key, range });
        assert_eq!(check_one_owner_each(&slots, 4), expected);
    }

    #[test]
    fn slots_that_fill_the_section_are_accepted() {
        check([0..1, 1..4], Ok(()));
    }

    #[test]
    fn a_gap_names_its_first_counter() {
        let unowned = |index| Err(Malformed::UnownedCounter { index, total: 4 });
        check([0..1, 2..4], unowned(1));
        check([0..1, 1..3], unowned(3));
    }

    #[test]
    fn an_overlap_names_its_first_counter() {
        let shared = Malformed::SharedCounter { index: 1, total: 4 };
        check([0..2, 1..4], Err(shared));
    }
}
