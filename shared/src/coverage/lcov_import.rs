//! Reading lcov as other tools write it. The `lcov` crate refuses the records of lcov 2, so this reads its own.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::run::{Imported, add_to};
use super::{FileRun, Run, function_name};
use crate::source::LINE_LIMIT;
use crate::system::{Error, Host, Result, files, paths, text};
use crate::workspace::Workspace;

pub(super) fn read(path: &Path, bytes: &[u8], workspace: &Workspace) -> Result<Run> {
    let sections = parse(&String::from_utf8_lossy(bytes))
        .map_err(|(line, problem)| Error::input(format!("{}:{line}: {problem}", path.display())))?;
    let checkout = other_checkout(sections.iter().map(|(name, _)| name.as_str()), workspace);
    let mut run = Run::default();
    for (name, imported) in sections {
        let name = checkout
            .as_ref()
            .and_then(|checkout| name.strip_prefix(checkout))
            .unwrap_or(&name);
        let found =
            [&workspace.repository, &workspace.root].map(|base| paths::normalize(&base.join(name)));
        let path = found
            .iter()
            .find(|path| path.is_file())
            .unwrap_or(&found[0]);
        let package = workspace
            .package_at(path)
            .filter(|_| path.is_file())
            .map(|package| package.name.clone());
        let one = Run {
            packages: package.iter().cloned().collect(),
            branches: !imported.branches.is_empty(),
            files: [(
                workspace.relative(path),
                FileRun {
                    imported,
                    package,
                    ..FileRun::default()
                },
            )]
            .into(),
            partial: false,
        };
        run.add(one).map_err(Error::input)?;
    }
    Ok(run)
}

/// Gives a file that only lcov files know its text from this checkout.
pub(super) fn complete(path: &str, file: &mut FileRun, workspace: &Workspace, host: &dyn Host) {
    if file.source.is_none() {
        // A name in somebody's lcov file must not bring a file from outside the checkout into a report.
        let here = Some(paths::normalize(&workspace.repository.join(path)))
            .filter(|here| here.starts_with(&workspace.repository));
        file.source = here
            .filter(|here| here.is_file())
            .and_then(|here| files::read_source(&here).ok());
    }
    if let (Some(source), Some((&last, _))) = (&file.source, file.imported.lines.last_key_value())
        && last as usize > source.lines().count()
    {
        host.warn(&format!(
            "an lcov file has counts for {path}:{last}, past its end, so it was measured on other text"
        ));
    }
}

/// The folder of the checkout that wrote absolute paths: the one that, taken off, leaves most files that are here.
fn other_checkout<'a>(
    names: impl Iterator<Item = &'a str>,
    workspace: &Workspace,
) -> Option<String> {
    let mut votes: BTreeMap<&str, usize> = BTreeMap::new();
    let is_absolute = |name: &&str| name.starts_with('/') || name.get(1..3) == Some(":/");
    let is_dependency = |name: &&str| {
        ["/.cargo/registry/", "/.cargo/git/", "/rustc/"]
            .iter()
            .any(|part| name.contains(part))
    };
    for name in names
        .filter(is_absolute)
        .filter(|name| !is_dependency(name))
    {
        if Path::new(name).starts_with(&workspace.repository) {
            return None;
        }
        let mut splits = name.match_indices('/').map(|(at, _)| name.split_at(at + 1));
        let is_here = |(_, rest): &(&str, &str)| {
            !rest.starts_with('/')
                && [&workspace.repository, &workspace.root]
                    .iter()
                    .any(|base| base.join(rest).is_file())
        };
        if let Some((folder, _)) = splits.find(is_here) {
            *votes.entry(folder).or_default() += 1;
        }
    }
    votes
        .into_iter()
        .max_by_key(|&(folder, votes)| (votes, std::cmp::Reverse(folder.len())))
        .map(|(folder, _)| folder.to_owned())
}

/// An error is a line number and what is wrong there.
pub(crate) fn parse(lcov: &str) -> Result<Vec<(String, Imported)>, (usize, String)> {
    let (mut sections, mut open, mut last) = (Vec::new(), None::<Section>, 1);
    for (number, line) in (1..).zip(lcov.lines()) {
        // Files that were joined with `cat` have a byte order mark each.
        let line = text::without_bom(line).trim();
        let (kind, value) = line.split_once(':').unwrap_or((line, ""));
        let bad = |problem: &str| {
            (
                number,
                format!(
                    "{problem}: {}",
                    text::one_line(&line[..line.floor_char_boundary(80)])
                ),
            )
        };
        last = number;
        match (kind, &mut open) {
            ("" | "TN", _) => {}
            _ if line.starts_with('#') => {}
            ("SF" | "KF", None) if !value.is_empty() => {
                let name = value
                    .strip_prefix(r"\\?\")
                    .unwrap_or(value)
                    .replace('\\', "/");
                open = Some(Section {
                    name,
                    ..Section::default()
                });
            }
            ("end_of_record", Some(_)) => {
                sections.extend(open.take().map(|section| (section.name, section.counts)))
            }
            ("SF" | "KF", Some(_)) => {
                return Err(bad("the section before this one has no end_of_record"));
            }
            (_, Some(section)) => section
                .record(kind, value)
                .ok_or_else(|| bad("this is not a well-formed lcov record"))?,
            (_, None) => {
                return Err(bad(
                    "this is neither a saved run nor lcov, where a section starts with SF",
                ));
            }
        }
    }
    match open {
        Some(_) => Err((
            last,
            "the file is cut short: its last section has no end_of_record".to_owned(),
        )),
        None if sections.is_empty() => Err((last, "the file holds no coverage".to_owned())),
        None => Ok(sections),
    }
}

#[derive(Default)]
struct Section {
    name: String,
    counts: Imported,
    /// The line of each function, by its name or, in lcov 2.2, its index.
    starts: HashMap<String, u32>,
    /// lcov 2 can name a branch by its expression, and these get numbers.
    named_branches: HashMap<String, u32>,
}

impl Section {
    fn record(&mut self, kind: &str, value: &str) -> Option<()> {
        let line = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|&line: &u32| line <= LINE_LIMIT)
        };
        // gcov has been known to write negative counts, and `-` is a branch that was not reached.
        let count = |text: &str| match text.trim() {
            "-" => Some(0),
            text => text
                .parse::<i128>()
                .ok()
                .map(|count| count.clamp(0, u64::MAX.into()) as u64),
        };
        let (first, rest) = value.split_once(',').unwrap_or((value, ""));
        match kind {
            "DA" => add_to(
                &mut self.counts.lines,
                line(first).filter(|&line| line > 0)?,
                count(rest.split(',').next()?)?,
            ),
            "FN" => {
                let name = rest
                    .split_once(',')
                    .filter(|(end, _)| line(end).is_some())
                    .map_or(rest, |(_, name)| name);
                self.starts.insert(name.to_owned(), line(first)?);
                self.add_function(name, name, 0)?;
            }
            "FNDA" => self.add_function(rest, rest, count(first)?)?,
            "FNL" => {
                _ = self
                    .starts
                    .insert(first.to_owned(), line(rest.split(',').next()?)?)
            }
            "FNA" => rest
                .split_once(',')
                .and_then(|(hits, name)| self.add_function(first, name, count(hits)?))?,
            "BRDA" => {
                let (block, rest) = rest.split_once(',')?;
                let (branch, taken) = rest.rsplit_once(',')?;
                let fresh = self.named_branches.len() as u32;
                let branch = branch.parse().unwrap_or_else(|_| {
                    *self
                        .named_branches
                        .entry(branch.to_owned())
                        .or_insert(fresh)
                });
                let block = block.trim_start_matches(char::is_alphabetic).parse().ok()?;
                add_to(
                    &mut self.counts.branches,
                    [line(first)?, block, branch],
                    count(taken)?,
                );
            }
            "LF" | "LH" | "FNF" | "FNH" | "BRF" | "BRH" | "MCF" | "MCH" | "MRF" | "MRH" => {
                _ = count(first)?
            }
            "VER" | "MCDC" => {}
            _ => return None,
        }
        Some(())
    }

    fn add_function(&mut self, key: &str, symbol: &str, count: u64) -> Option<()> {
        add_to(
            &mut self.counts.functions,
            (*self.starts.get(key)?, function_name(symbol)),
            count,
        );
        Some(())
    }
}
