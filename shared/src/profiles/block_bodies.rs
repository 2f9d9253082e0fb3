//! Makes bodies of the lines that have no regions, and ties them to the blocks of the binaries.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::blind_bodies::{self, BlindBody, BlindFile};
use super::block_evidence::Evidence;
use super::block_map::{BlockMap, Level, Target, region_of};
use super::bodies::Bodies;
use super::body_id::BodyId;
use super::catalog::Catalog;
use super::error::CountError;
use super::relocation::Relocation;
use super::sources::Sources;
use crate::coverage::Body;
use crate::llvm::{Binary, MachineFunction, Place};
use crate::source::{Position, WhichFunctions};
use crate::system::{BlockCounting, Result, files};

/// A blind body's place in the list of them all.
type BodyNumber = usize;

/// The blind bodies of all files, and a way to find them by a line.
struct BlindLines<'a> {
    bodies: Vec<(&'a Path, &'a BlindBody)>,
    /// The number of each file.
    files: HashMap<&'a Path, usize>,
    /// The key is a file's number and a line.
    by_line: HashMap<(usize, u32), BodyNumber>,
}

/// A block that has code for a line of a blind body.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    body: BodyNumber,
    line: u32,
    /// The function's number within its binary.
    function: u32,
    /// Whether the code is that of an `.await`, which runs again on each poll.
    awaits: bool,
    level: Level,
    counter: u32,
}

/// What one binary has for the blind bodies.
struct BinaryLinks {
    /// The files that it has functions of, if it has block counters.
    files: BTreeSet<PathBuf>,
    /// These are sorted.
    links: Vec<Link>,
    /// The bodies that it has code for, but no counters.
    uncounted: BTreeSet<BodyNumber>,
}

/// Adds a body for each blind one, and the lines that the blocks of each binary count.
pub(super) fn add(bodies: &mut Bodies, sources: &Sources<'_>, catalog: &Catalog) -> Result<()> {
    let which = match BlockCounting::from_env() {
        BlockCounting::Everywhere => WhichFunctions::All,
        BlockCounting::Off | BlockCounting::WhereNeeded | BlockCounting::UnderMacros => {
            WhichFunctions::UnderMacro
        }
    };
    let files = blind_bodies::find(sources, bodies, which);
    if files.is_empty() {
        return Ok(());
    }
    if which == WhichFunctions::All {
        *bodies = Bodies::new(&HashMap::new());
    }
    let blind = BlindLines::new(&files);
    let binaries = catalog.with_blocks();
    let read: Vec<BinaryLinks> = binaries
        .par_iter()
        .map(|(_, path)| blind.read_binary(path, &catalog.relocation))
        .collect::<Result<_>>()?;

    let evidence = blind.gather(&read, bodies);
    let mut numbers = Vec::new();
    let mut made = Vec::new();
    for (number, &(path, body)) in blind.bodies.iter().enumerate() {
        if let Some(body) = evidence[number].make_body(body) {
            numbers.push(number);
            made.push((path.to_owned(), body));
        }
    }
    let ids: HashMap<_, _> = numbers.into_iter().zip(bodies.insert(made)).collect();

    for (&(build_id, _), binary) in binaries.iter().zip(read) {
        let mut map = BlockMap::default();
        for links in binary.links.chunk_by(|a, b| a.body == b.body) {
            let number = links[0].body;
            let id = ids[&number];
            for link in links {
                map.add(link.counter, link.target(id, &bodies[id]));
            }
            map.set_jumps(id, evidence[number].jumps(blind.bodies[number].1));
        }
        bodies.blocks.insert(build_id.clone(), map);
    }
    Ok(())
}

impl Link {
    fn target(&self, id: BodyId, body: &Body) -> Target {
        Target {
            body: id,
            region: region_of(body, self.line),
            function: self.function,
            level: self.level,
            awaits: self.awaits,
        }
    }
}

impl<'a> BlindLines<'a> {
    fn new(files: &'a [BlindFile]) -> Self {
        let mut this = Self {
            bodies: Vec::new(),
            files: HashMap::new(),
            by_line: HashMap::new(),
        };
        for (file_number, file) in files.iter().enumerate() {
            this.files.insert(&file.path, file_number);
            for body in &file.bodies {
                for line in &body.function.lines {
                    let key = (file_number, line.start.line);
                    this.by_line.insert(key, this.bodies.len());
                }
                this.bodies.push((&file.path, body));
            }
        }
        this
    }

    fn read_binary(&self, path: &Path, relocation: &Relocation) -> Result<BinaryLinks> {
        let here = |source: &Path| relocation.apply(files::resolve_dots(source));
        let bytes = files::map(path)?;
        let read = Binary::parse(&bytes).and_then(|binary| {
            let number_of = |path: &Path| self.files.get(&*here(path)).copied();
            let mut found = self.links_of(&binary.machine_functions(&number_of)?);
            if binary.has_blocks() {
                let functions = binary.functions()?;
                found.files.extend(functions.paths().map(|it| here(it)));
            }
            Ok(found)
        });
        read.map_err(|cause| {
            let path = path.to_owned();
            CountError::UnreadableBinary { path, cause }.into()
        })
    }

    fn links_of(&self, functions: &[MachineFunction]) -> BinaryLinks {
        let mut links = Vec::new();
        let mut uncounted = BTreeSet::new();
        for (number, function) in (0..).zip(functions) {
            for &(place, counter) in &function.places {
                let Some(&body) = self.by_line.get(&(place.file, place.line)) else {
                    continue;
                };
                let Some(counter) = counter else {
                    uncounted.insert(body);
                    continue;
                };
                let written = &self.bodies[body].1.function;
                let inside = written.inside.start..written.inside.end;
                let is_nested = function.start.is_some_and(|start| {
                    start.file == place.file && inside.contains(&position(start))
                });
                links.push(Link {
                    body,
                    line: place.line,
                    function: number,
                    awaits: written.awaits_at(position(place)),
                    level: if is_nested {
                        Level::Nested
                    } else {
                        Level::Whole
                    },
                    counter,
                });
            }
        }
        links.sort_unstable();
        links.dedup();
        BinaryLinks {
            files: BTreeSet::new(),
            links,
            uncounted,
        }
    }

    /// What all the binaries together say of each body.
    fn gather(&self, binaries: &[BinaryLinks], with_regions: &Bodies) -> Vec<Evidence> {
        let mut evidence = vec![Evidence::default(); self.bodies.len()];
        let mut compiled: BTreeSet<&Path> = with_regions.files.iter().map(|it| &*it.path).collect();
        let mut with_counters: BTreeSet<&Path> = BTreeSet::new();
        for binary in binaries {
            with_counters.extend(binary.files.iter().map(PathBuf::as_path));
            for link in &binary.links {
                evidence[link.body].add_line(link.line, link.level);
            }
            for &number in &binary.uncounted {
                evidence[number].has_uncounted_code = true;
            }
        }
        for (&(path, _), found) in self.bodies.iter().zip(&evidence) {
            if found.has_counted_code() {
                with_counters.insert(path);
            }
            if found.has_counted_code() || found.has_uncounted_code {
                compiled.insert(path);
            }
        }
        for (&(path, _), found) in self.bodies.iter().zip(&mut evidence) {
            found.file_is_compiled = compiled.contains(path);
            found.file_has_counters = with_counters.contains(path);
        }
        evidence
    }
}

fn position(place: Place) -> Position {
    Position {
        line: place.line,
        column: place.column,
    }
}
