//! Which places in the source each block has code for, from DWARF's line table.

use std::path::{Path, PathBuf};

use gimli::{Dwarf, EndianSlice, FileEntry, LineProgramHeader, LittleEndian, Unit, UnitHeader};
use rayon::prelude::*;

use super::blocks::{self, Block};
use super::error::{Malformed, Result};

type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// Gives each file that is asked about a number of the caller's choice.
pub(super) type WantedFiles<'a> = &'a (dyn Fn(&Path) -> Option<usize> + Sync);

/// A place in a wanted file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) file: usize,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

/// One instantiation of a function, as far as it has code for the wanted files.
#[derive(Debug, PartialEq)]
pub(crate) struct MachineFunction {
    /// Where it is declared, if that is in a wanted file.
    pub(crate) start: Option<Place>,
    /// Each place that it has code for, with the counter of the block, if it has counters.
    pub(crate) places: Vec<(Place, Option<u32>)>,
}

/// The code from this address up to the next row is for this place.
struct Row {
    address: u64,
    place: Option<Place>,
}

pub(super) fn read(
    dwarf: &Dwarf<Reader<'_>>,
    blocks: &[Block],
    wanted: WantedFiles<'_>,
) -> Result<Vec<MachineFunction>> {
    let headers: Vec<_> = dwarf
        .units()
        .collect::<gimli::Result<_>>()
        .map_err(Malformed::other)?;
    let units: Vec<_> = headers
        .into_par_iter()
        .map(|header| read_unit(dwarf, header, blocks, wanted))
        .collect::<gimli::Result<_>>()
        .map_err(Malformed::other)?;
    Ok(units.into_iter().flatten().collect())
}

fn read_unit<'a>(
    dwarf: &Dwarf<Reader<'a>>,
    header: UnitHeader<Reader<'a>>,
    blocks: &[Block],
    wanted: WantedFiles<'_>,
) -> gimli::Result<Vec<MachineFunction>> {
    let mut functions = Vec::new();
    let mut unit = dwarf.unit(header)?;
    let Some(program) = unit.line_program.take() else {
        return Ok(functions);
    };
    // Files are numbered from 0 or from 1, depending on the version.
    let mut files = Vec::new();
    for index in 0..=program.header().file_names().len() as u64 {
        files.push(match program.header().file(index) {
            Some(file) => wanted(&path_of(dwarf, &unit, program.header(), file)?),
            None => None,
        });
    }
    if files.iter().all(Option::is_none) {
        return Ok(functions);
    }

    // Each function has a section of its own, and so a sequence of rows of its own.
    let mut sequence = Vec::new();
    let mut rows = program.rows();
    while let Some((_, row)) = rows.next_row()? {
        let file = files.get(row.file_index() as usize).copied().flatten();
        let place = file.zip(row.line()).map(|(file, line)| Place {
            file,
            line: line.get() as u32,
            column: match row.column() {
                gimli::ColumnType::LeftEdge => 0,
                gimli::ColumnType::Column(column) => column.get() as u32,
            },
        });
        let address = row.address();
        sequence.push(Row { address, place });
        if row.end_sequence() {
            functions.extend(function_of(&sequence, blocks));
            sequence.clear();
        }
    }
    Ok(functions)
}

fn path_of<'a>(
    dwarf: &Dwarf<Reader<'a>>,
    unit: &Unit<Reader<'a>>,
    header: &LineProgramHeader<Reader<'a>>,
    file: &FileEntry<Reader<'a>>,
) -> gimli::Result<PathBuf> {
    let mut path = PathBuf::new();
    if let Some(working_folder) = unit.comp_dir {
        path.push(&*working_folder.to_string_lossy());
    }
    for part in file.directory(header).into_iter().chain([file.path_name()]) {
        path.push(&*dwarf.attr_string(unit, part)?.to_string_lossy());
    }
    Ok(path)
}

/// Joins a function's rows with its blocks. The last row only marks the function's end.
fn function_of(rows: &[Row], blocks: &[Block]) -> Option<MachineFunction> {
    let first = rows.first()?;
    // The linker leaves the rows of a function that it dropped at address zero.
    if first.address == 0 {
        return None;
    }
    let blocks = blocks::between(blocks, first.address, rows.last()?.address);
    let mut places = Vec::new();
    for (row, next) in rows.iter().zip(&rows[1..]) {
        let Some(place) = row.place else {
            continue;
        };
        if blocks.is_empty() {
            places.push((place, None));
        } else if row.address < next.address {
            let started = blocks.partition_point(|block| block.address <= row.address);
            let overlapping = blocks[started.saturating_sub(1)..]
                .iter()
                .take_while(|block| block.address < next.address);
            places.extend(overlapping.map(|block| (place, Some(block.counter))));
        }
    }
    let start = first.place;
    (!places.is_empty()).then_some(MachineFunction { start, places })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `rows` are addresses with their lines, and the blocks' counters are numbered in order.
    #[track_caller]
    fn check(rows: &[(u64, u32)], block_starts: &[u64], expected: &[(u32, Option<u32>)]) {
        let row = |&(address, line): &(u64, u32)| Row {
            address,
            place: Some(Place {
                file: 0,
                line,
                column: 1,
            }),
        };
        let rows: Vec<_> = rows.iter().map(row).collect();
        let numbered = (0..).zip(block_starts);
        let blocks: Vec<_> = numbered
            .map(|(counter, &address)| Block { address, counter })
            .collect();
        let places = function_of(&rows, &blocks).map_or(Vec::new(), |found| found.places);
        let lines = places.iter().map(|(place, counter)| (place.line, *counter));
        assert_eq!(Vec::from_iter(lines), expected);
    }

    #[test]
    fn a_row_belongs_to_every_block_that_it_overlaps() {
        let expected = [(1, Some(0)), (2, Some(0)), (2, Some(1)), (3, Some(2))];
        check(
            &[(10, 1), (12, 2), (30, 3), (40, 3)],
            &[10, 20, 30],
            &expected,
        );
    }

    #[test]
    fn a_block_ends_with_its_function() {
        check(&[(20, 1), (30, 1)], &[10, 30], &[(1, None)]);
    }

    #[test]
    fn a_function_that_the_linker_dropped_has_no_places() {
        check(&[(0, 1), (30, 1)], &[10], &[]);
    }
}
