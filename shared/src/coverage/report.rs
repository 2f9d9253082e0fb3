//! A run after exclusions, as the lines, functions, regions and branches that every format shows.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::run::add_to;
use super::{Body, FileRun, Ratio, Run, Segment, Settings, line_counts, segments};
use crate::source::{Exclusions, Source, Span};
use crate::system::{Error, Host, Result};
use crate::workspace::{Workspace, git};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// Leave nothing within a file out.
    pub raw: bool,
    pub absolute_paths: bool,
    pub ignore_filename_regex: Vec<String>,
    /// The revision that changed lines are counted from.
    pub diff: Option<String>,
}

pub struct Report<'a> {
    pub(crate) run: &'a Run,
    pub(crate) files: Vec<FileReport<'a>>,
    pub(crate) diff_base: Option<String>,
}

#[derive(Default)]
pub(crate) struct FileReport<'a> {
    /// The path in the repository.
    pub(crate) key: &'a str,
    /// The path as it is shown.
    pub(crate) path: String,
    pub(crate) package: Option<&'a str>,
    pub(crate) source: Option<&'a str>,
    pub(crate) lines: Vec<(u32, u64)>,
    pub(crate) functions: Vec<Function>,
    pub(crate) segments: Vec<Segment>,
    /// Each way out of each branch, by line, block and way.
    pub(crate) branch_arms: BTreeMap<[u32; 3], u64>,
    /// With `--diff`, the lines that changed, whether or not they hold code.
    pub(crate) changed: BTreeSet<u32>,
    pub(crate) totals: OnceLock<Totals>,
}

/// All the bodies that start at one place.
#[derive(Default)]
pub(crate) struct Function {
    /// Unique in its file.
    pub(crate) name: String,
    pub(crate) line: u32,
    pub(crate) count: u64,
    pub(crate) regions: BTreeMap<Span, u64>,
    pub(crate) branches: BTreeMap<Span, [u64; 2]>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) lines: Ratio,
    pub(crate) functions: Ratio,
    pub(crate) regions: Ratio,
    pub(crate) branches: Ratio,
    pub(crate) changed: Ratio,
}

impl Totals {
    pub(crate) fn of<'a>(files: impl IntoIterator<Item = &'a FileReport<'a>>) -> Self {
        let each: Vec<_> = files.into_iter().map(FileReport::totals).collect();
        let sum = |part: fn(&Self) -> Ratio| each.iter().map(part).sum();
        Self {
            lines: sum(|totals| totals.lines),
            functions: sum(|totals| totals.functions),
            regions: sum(|totals| totals.regions),
            branches: sum(|totals| totals.branches),
            changed: sum(|totals| totals.changed),
        }
    }
}

impl ReportOptions {
    /// Finds what would make [`Report::new`] fail, so that it can be said before a long build.
    pub fn check(&self, workspace: &Workspace) -> Result<()> {
        self.ignored()?;
        self.diff
            .as_ref()
            .map(|base| git::merge_base(&workspace.repository, base))
            .transpose()
            .map(drop)
    }

    fn ignored(&self) -> Result<Vec<regex::Regex>> {
        let compile = |pattern: &String| {
            regex::Regex::new(pattern)
                .map_err(|error| Error::input(format!("--ignore-filename-regex: {error}")))
        };
        self.ignore_filename_regex.iter().map(compile).collect()
    }
}

impl<'a> Report<'a> {
    pub fn new(
        run: &'a Run,
        workspace: &Workspace,
        settings: &Settings,
        options: &ReportOptions,
        host: &dyn Host,
    ) -> Result<Self> {
        let ignored = options.ignored()?;
        let files = run.files.par_iter().map(|(key, file)| {
            let absolute = workspace.repository.join(key);
            // Patterns written for cargo-llvm-cov expect a `/` first, but must not match the folders above the checkout.
            let is_ignored = ignored
                .iter()
                .any(|pattern| pattern.is_match(key) || pattern.is_match(&format!("/{key}")));
            if is_ignored || settings.excludes(&absolute) || file.excluded && !options.raw {
                return Ok(None);
            }
            let macros = settings.excluded_macros(file.package.as_deref());
            let exclusions = if options.raw {
                Exclusions::default()
            } else {
                exclusions(key, file, macros, host)?
            };
            let path = if options.absolute_paths {
                absolute.to_string_lossy().into_owned()
            } else {
                key.clone()
            };
            Ok(Some(FileReport {
                key,
                path,
                ..FileReport::new(file, &exclusions)
            })
            .filter(|report| !report.lines.is_empty()))
        });
        // In order, so that of several errors the same one is always told.
        let mut files = files
            .collect::<Vec<_>>()
            .into_iter()
            .filter_map(Result::transpose)
            .collect::<Result<Vec<_>>>()?;
        if let Some(base) = &options.diff {
            let changes = git::Changes::since(&workspace.repository, base)?;
            files.par_iter_mut().for_each(|file| {
                file.changed = changes.lines(file.key, file.source.unwrap_or_default())
            });
        }
        Ok(Self {
            run,
            files,
            diff_base: options.diff.clone(),
        })
    }

    pub(crate) fn totals(&self) -> Totals {
        Totals::of(&self.files)
    }
}

fn exclusions(
    path: &str,
    file: &FileRun,
    macros: &[String],
    host: &dyn Host,
) -> Result<Exclusions> {
    let Some(text) = file
        .source
        .as_ref()
        .filter(|_| path.ends_with(".rs") || !file.bodies.is_empty())
    else {
        return Ok(Exclusions::default());
    };
    let source = Source::parse(text);
    if let Some((line, fault)) = source.fault {
        host.warn(&format!(
            "{path}:{line} has {fault}, so test code there may be counted"
        ));
    }
    Exclusions::find(&source, macros).map_err(|unbalanced| {
        Error::input(format!(
            "{path}:{}: {}",
            unbalanced.line, unbalanced.problem
        ))
    })
}

impl<'a> FileReport<'a> {
    pub(crate) fn new(file: &'a FileRun, exclusions: &Exclusions) -> Self {
        let kept = |body: &'a Body| {
            body.regions_with(&body.counts)
                .filter(|&(span, _)| !exclusions.has_span(span))
        };
        let segments = segments(file.bodies.iter().flat_map(kept).collect());
        let mut lines: BTreeMap<_, _> = line_counts(&segments).into_iter().collect();
        let mut functions = Vec::new();
        for bodies in file
            .bodies
            .chunk_by(|a, b| a.regions[0].start == b.regions[0].start)
        {
            functions.extend(Function::new(bodies, exclusions));
            // One function compiled two ways can have crossing regions, of which the innermost alone would be seen.
            let mut own = BTreeMap::new();
            for body in bodies.iter().filter(|body| {
                bodies
                    .iter()
                    .filter(|other| other.name == body.name)
                    .nth(1)
                    .is_some()
            }) {
                line_counts(&super::segments(kept(body).collect()))
                    .into_iter()
                    .for_each(|(line, count)| add_to(&mut own, line, count));
            }
            own.into_iter().for_each(|(line, count)| {
                _ = lines
                    .get_mut(&line)
                    .filter(|found| **found == 0)
                    .map(|found| *found = count)
            });
        }

        let mut ways = BTreeMap::new();
        let mut blocks: HashMap<u32, u32> = HashMap::new();
        for (span, counts) in functions.iter().flat_map(|function| &function.branches) {
            let block = blocks
                .entry(span.start.line)
                .and_modify(|block| *block += 1)
                .or_default();
            ways.extend(
                (0..)
                    .zip(counts)
                    .map(|(way, &count)| ([span.start.line, *block, way], count)),
            );
        }
        file.imported
            .lines
            .iter()
            .for_each(|(&line, &count)| add_to(&mut lines, line, count));
        file.imported
            .branches
            .iter()
            .for_each(|(&key, &count)| add_to(&mut ways, key, count));
        add_imported_functions(&mut functions, file, exclusions);
        lines.retain(|&line, _| !exclusions.has_line(line));
        ways.retain(|[line, ..], _| lines.contains_key(line));
        make_names_unique(&mut functions);
        let (package, source) = (file.package.as_deref(), file.source.as_deref());
        Self {
            package,
            source,
            lines: lines.into_iter().collect(),
            functions,
            segments,
            branch_arms: ways,
            ..Self::default()
        }
    }

    pub(crate) fn totals(&self) -> Totals {
        *self.totals.get_or_init(|| Totals {
            lines: Ratio::of(self.lines.iter().map(|&(_, count)| count)),
            functions: Ratio::of(self.functions.iter().map(|function| function.count)),
            regions: Ratio::of(
                self.functions
                    .iter()
                    .flat_map(|function| function.regions.values().copied()),
            ),
            branches: Ratio::of(self.branch_arms.values().copied()),
            changed: Ratio::of(self.changed_lines().map(|(_, count)| count)),
        })
    }

    pub(crate) fn count(&self, line: u32) -> Option<u64> {
        self.lines
            .binary_search_by_key(&line, |&(number, _)| number)
            .ok()
            .map(|index| self.lines[index].1)
    }

    /// The changed lines that hold code, with their counts.
    pub(crate) fn changed_lines(&self) -> impl Iterator<Item = (u32, u64)> {
        self.changed
            .iter()
            .filter_map(|&line| Some((line, self.count(line)?)))
    }

    /// Runs of missed lines. Lines with no code do not break one.
    pub(crate) fn missed_ranges(&self, wanted: impl Fn(u32) -> bool) -> Vec<RangeInclusive<u32>> {
        let is_missed = |&(line, count): &(u32, u64)| count == 0 && wanted(line);
        let runs = self
            .lines
            .chunk_by(|a, b| is_missed(a) == is_missed(b))
            .filter(|run| is_missed(&run[0]));
        runs.map(|run| run[0].0..=run[run.len() - 1].0).collect()
    }

    pub(crate) fn branch_arms_on(&self, line: u32) -> Ratio {
        Ratio::of(
            self.branch_arms
                .range([line, 0, 0]..=[line, u32::MAX, u32::MAX])
                .map(|(_, &count)| count),
        )
    }

    /// The stretches that did not run, in order.
    pub(crate) fn missed_spans(&self) -> impl Iterator<Item = Span> {
        self.segments
            .windows(2)
            .filter(|pair| pair[0].count == Some(0))
            .map(|pair| Span {
                start: pair[0].at,
                end: pair[1].at,
            })
    }
}

impl Function {
    /// `None` if all of it is left out.
    fn new(bodies: &[Body], exclusions: &Exclusions) -> Option<Self> {
        let mut function = Self {
            name: bodies.iter().map(|body| &body.name).min()?.clone(),
            ..Self::default()
        };
        for body in bodies {
            function.count = function.count.saturating_add(body.counts[0].max(0) as u64);
            for (span, count) in body
                .regions_with(&body.counts)
                .filter(|&(span, _)| !exclusions.has_span(span))
            {
                add_to(&mut function.regions, span, count);
            }
            for (span, ways) in body
                .counted_branches()
                .filter(|&(span, _)| !exclusions.has_span(span))
            {
                let sums = function.branches.entry(span).or_default();
                *sums = [0, 1].map(|way| sums[way].saturating_add(ways[way]));
            }
        }
        function.line = function
            .regions
            .keys()
            .flat_map(|span| span.lines())
            .find(|&line| !exclusions.has_line(line))?;
        Some(function)
    }
}

/// Another tool's name for a function may not be ours, so one that starts on the same line is the same.
fn add_imported_functions(functions: &mut Vec<Function>, file: &FileRun, exclusions: &Exclusions) {
    if file.imported.functions.is_empty() {
        return;
    }
    functions.sort_by_key(|function| function.line);
    let ours = functions.len();
    for ((line, name), &count) in file
        .imported
        .functions
        .iter()
        .filter(|((line, _), _)| !exclusions.has_line(*line))
    {
        let start = functions[..ours].partition_point(|function| function.line < *line);
        let on_line = start..functions[..ours].partition_point(|function| function.line <= *line);
        match on_line
            .clone()
            .find(|&index| functions[index].name == *name)
            .or(on_line.min())
        {
            Some(index) => functions[index].count = functions[index].count.saturating_add(count),
            None => functions.push(Function {
                name: name.clone(),
                line: *line,
                count,
                ..Function::default()
            }),
        }
    }
    functions.sort_by_key(|function| function.line);
}

fn make_names_unique(functions: &mut [Function]) {
    let mut seen: HashMap<String, u32> = HashMap::new();
    for function in functions {
        let uses = seen
            .entry(function.name.clone())
            .and_modify(|uses| *uses += 1)
            .or_insert(1);
        if *uses > 1 {
            function.name = format!("{}#{uses}", function.name);
        }
    }
}
