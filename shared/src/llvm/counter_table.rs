//! Which function owns which counters, from the annotations that LLVM leaves in DWARF.

use std::ops::Range;

use gimli::{AttributeValue, DwTag, EndianSlice, LittleEndian, Operation};
use rayon::prelude::*;

use super::{FunctionKey, Malformed, Result};
use crate::system::Digest;

type Reader<'a> = EndianSlice<'a, LittleEndian>;

const ANNOTATION: DwTag = DwTag(0x6000);

/// A function's place in the counter section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slots {
    pub(crate) key: FunctionKey,
    pub(crate) range: Range<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct CounterTable {
    /// In order, and checked to give every counter to exactly one function.
    pub(crate) slots: Vec<Slots>,
    /// The symbols that were asked for, by their digests. The names section lacks those that have counters.
    pub(crate) symbols: Vec<(u64, String)>,
}

/// Whether the symbol with this digest is asked for.
pub(super) type Wanted<'a> = &'a (dyn Fn(u64) -> bool + Sync);

pub(super) fn read(
    dwarf: &gimli::Dwarf<Reader<'_>>,
    section: &Range<u64>,
    wanted: Wanted<'_>,
) -> Result<CounterTable> {
    let headers = dwarf
        .units()
        .collect::<gimli::Result<Vec<_>>>()
        .map_err(Malformed::other)?;
    let found: gimli::Result<Vec<_>> = headers
        .into_par_iter()
        .map(|header| in_unit(dwarf, header, section, wanted))
        .collect();
    let (table, symbols): (Vec<_>, Vec<_>) = found
        .map_err(Malformed::other)?
        .into_iter()
        .map(|unit| (unit.slots, unit.symbols))
        .unzip();
    let mut table = table.concat();
    table.sort_unstable_by_key(|slots| (slots.range.start, slots.range.end, slots.key));
    // Each copy of an inlined function is described, though the linker kept one set of counters.
    table.dedup();
    let total = ((section.end - section.start) / 8) as usize;
    let mut next = 0;
    for range in table
        .iter()
        .map(|slots| slots.range.clone())
        .chain(std::iter::once(total..total))
    {
        if range.start != next {
            let (slot, owners) = if range.start > next {
                (next, "no function")
            } else {
                (range.start, "two functions")
            };
            return Err(Malformed::Other(format!(
                "counter {slot} of {total} belongs to {owners}"
            )));
        }
        next = range.end;
    }
    Ok(CounterTable {
        slots: table,
        symbols: symbols.into_iter().flatten().collect(),
    })
}

/// A `__profc_` variable, as far as it has been read.
#[derive(Default)]
struct Variable {
    /// `None` for a function that the linker dropped.
    address: Option<u64>,
    name: Option<u64>,
    hash: Option<u64>,
    counters: Option<u64>,
}

fn in_unit<'a>(
    dwarf: &gimli::Dwarf<Reader<'a>>,
    header: gimli::UnitHeader<Reader<'a>>,
    section: &Range<u64>,
    wanted: Wanted<'_>,
) -> gimli::Result<CounterTable> {
    let abbreviations = dwarf.abbreviations(&header)?;
    if !(1..)
        .map_while(|code| abbreviations.get(code))
        .any(|abbreviation| abbreviation.tag() == ANNOTATION)
    {
        return Ok(CounterTable::default());
    }
    let unit = dwarf.unit(header)?;
    let mut entries = unit.entries_raw(None)?;
    let (mut table, mut variable) = (CounterTable::default(), None);
    while !entries.is_empty() {
        let Some(abbreviation) = entries.read_abbreviation()? else {
            if let Some(Variable {
                address: Some(address),
                name: Some(name),
                hash: Some(hash),
                counters: Some(count),
            }) = variable.take()
            {
                let start = ((address - section.start) / 8) as usize;
                table.slots.push(Slots {
                    key: FunctionKey { name, hash },
                    range: start..start.saturating_add(count as usize),
                });
            }
            continue;
        };
        let mut attributes = |names: [gimli::DwAt; 2]| {
            let mut values = [None, None];
            for &spec in abbreviation.attributes() {
                let attribute = entries.read_attribute(spec)?;
                if let Some(index) = names.iter().position(|&name| name == spec.name()) {
                    values[index] = Some(attribute.value());
                }
            }
            gimli::Result::Ok(values)
        };
        match (abbreviation.tag(), &mut variable) {
            (gimli::DW_TAG_variable, _) if abbreviation.has_children() => {
                let [location, _] = attributes([gimli::DW_AT_location; 2])?;
                let address =
                    address(dwarf, &unit, location)?.filter(|address| section.contains(address));
                variable = Some(Variable {
                    address,
                    ..Variable::default()
                });
            }
            (ANNOTATION, Some(variable)) => {
                let [Some(label), Some(value)] =
                    attributes([gimli::DW_AT_name, gimli::DW_AT_const_value])?
                else {
                    continue;
                };
                let number = value
                    .udata_value()
                    .or_else(|| value.sdata_value().map(i64::cast_unsigned));
                match dwarf.attr_string(&unit, label)?.slice() {
                    b"Function Name" => {
                        let symbol = dwarf.attr_string(&unit, value)?;
                        let digest = *variable.name.insert(Digest::of(symbol.slice()).short());
                        table.symbols.extend(
                            wanted(digest).then(|| (digest, symbol.to_string_lossy().into_owned())),
                        );
                    }
                    b"CFG Hash" => variable.hash = number,
                    b"Num Counters" => variable.counters = number,
                    _ => {}
                }
            }
            _ => entries.skip_attributes(abbreviation.attributes())?,
        }
    }
    Ok(table)
}

fn address<'a>(
    dwarf: &gimli::Dwarf<Reader<'a>>,
    unit: &gimli::Unit<Reader<'a>>,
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
    let offset = if let Some(Operation::PlusConstant { value }) = operations.next()? {
        value
    } else {
        0
    };
    Ok(Some(base.wrapping_add(offset)))
}
