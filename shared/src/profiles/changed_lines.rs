//! Finds which changed lines each test ran.

use std::collections::{BTreeSet, HashMap};

use super::code::MeasuredCode;
use super::counter_sums::CounterSums;
use crate::coverage::lines_run;
use crate::harness::TestId;
use crate::source::{Kind, Source};
use crate::system::Result;
use crate::workspace::{Changes, Workspace};

/// A line that has changed.
pub(crate) struct ChangedLine {
    /// The line as `path:line: text`.
    pub(crate) quote: String,
    pub(crate) text: String,
    /// What it was before, which is empty for a new line.
    pub(crate) former_text: String,
}

/// A measured file, and what has changed in it.
struct FileChanges<'a> {
    /// Its path in the repository.
    key: String,
    lines: Vec<&'a str>,
    /// The numbers of the lines that changed, or that are next to a deletion.
    changed: BTreeSet<u32>,
    former: HashMap<u32, String>,
    /// For each changed line with a string, the lines on which the calls around it start, from the
    /// inside out. A format string has no region, and runs when its call does.
    calls_around: HashMap<u32, Vec<u32>>,
}

/// For each test, the lines that it ran and that changed since `base`.
pub(crate) fn changed_lines_run(
    code: &MeasuredCode<'_>,
    each: &HashMap<TestId, CounterSums>,
    base: &str,
    workspace: &Workspace,
) -> Result<HashMap<TestId, Vec<ChangedLine>>> {
    let changes = Changes::since(&workspace.repository, base)?;
    let mut files = Vec::new();
    for file in &code.bodies.files {
        let key = workspace.relative(&file.path);
        let text = code.sources.text(&file.path).unwrap_or_default();
        let changed = changes.lines_near(&key, text);
        files.push(FileChanges {
            former: changes.former_lines(&key, text),
            calls_around: calls_around_strings(text, &changed),
            changed,
            lines: text.lines().collect(),
            key,
        });
    }

    let mut by_test = HashMap::new();
    for (id, sums) in each {
        by_test.insert(id.clone(), lines_of_test(code, sums, &files)?);
    }
    Ok(by_test)
}

/// The changed lines that one test ran. `files` are in the order of the code's bodies.
fn lines_of_test(
    code: &MeasuredCode<'_>,
    sums: &CounterSums,
    files: &[FileChanges<'_>],
) -> Result<Vec<ChangedLine>> {
    let mut found = BTreeSet::new();
    for (id, counts) in code.evaluate(sums)? {
        let file = &files[id.file as usize];
        if file.changed.is_empty() {
            continue;
        }
        let body = &code.bodies[id];
        let ran: BTreeSet<_> = lines_run(body, &counts).collect();
        found.extend(ran.intersection(&file.changed).map(|&line| (id.file, line)));

        let has_region: BTreeSet<_> = lines_run(body, &vec![1; counts.len()]).collect();
        for (line, calls) in &file.calls_around {
            let nearest = [line]
                .into_iter()
                .chain(calls)
                .find(|it| has_region.contains(it));
            if nearest.is_some_and(|nearest| ran.contains(nearest)) {
                found.insert((id.file, *line));
            }
        }
    }
    Ok(found
        .into_iter()
        .map(|(file, line)| files[file as usize].describe(line))
        .collect())
}

/// Finds the changed lines that a string is on, and where the calls around that string start.
fn calls_around_strings(text: &str, changed: &BTreeSet<u32>) -> HashMap<u32, Vec<u32>> {
    let mut found = HashMap::new();
    if changed.is_empty() {
        return found;
    }
    let source = Source::parse(text);
    let is_call = |&open: &usize| source.at(open) != "{" || source.before(open, 1) == "!";
    for token in (0..source.len()).filter(|&token| source.kind(token) == Some(Kind::Text)) {
        let first = source.line(token);
        let last = first + source.at(token).matches('\n').count() as u32;
        for &line in changed.range(first..=last) {
            let calls = source.groups_around(token).take_while(is_call);
            let starts = calls.map(|open| source.line(open));
            found.insert(line, [first].into_iter().chain(starts).collect());
        }
    }
    found
}

impl FileChanges<'_> {
    fn describe(&self, line: u32) -> ChangedLine {
        let text = self.lines.get(line.saturating_sub(1) as usize);
        let text = text.map_or("", |text| text.trim());
        ChangedLine {
            quote: format!("{}:{line}: {text}", self.key),
            text: text.to_owned(),
            former_text: self.former.get(&line).map_or("", |it| it.trim()).to_owned(),
        }
    }
}
