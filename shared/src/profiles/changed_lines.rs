//! Finds which changed lines each test ran.

use std::collections::{BTreeSet, HashMap};

use super::code::MeasuredCode;
use super::counter_sums::CounterSums;
use crate::coverage::lines_run;
use crate::harness::TestId;
use crate::system::Result;
use crate::workspace::{Changes, Workspace};

/// A measured file, and what has changed in it.
struct FileChanges<'a> {
    /// Its path in the repository.
    key: String,
    lines: Vec<&'a str>,
    /// The numbers of the lines that changed, or that are next to a deletion.
    changed: BTreeSet<u32>,
}

/// For each test, the lines that it ran and that changed since `base`, as `path:line: text`.
pub(crate) fn changed_lines_run(
    code: &MeasuredCode<'_>,
    each: &HashMap<TestId, CounterSums>,
    base: &str,
    workspace: &Workspace,
) -> Result<HashMap<TestId, Vec<String>>> {
    let changes = Changes::since(&workspace.repository, base)?;
    let mut files = Vec::new();
    for file in &code.bodies.files {
        let key = workspace.relative(&file.path);
        let text = code.sources.text(&file.path).unwrap_or_default();
        files.push(FileChanges {
            changed: changes.lines_near(&key, text),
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
) -> Result<Vec<String>> {
    let mut found = BTreeSet::new();
    for (id, counts) in code.evaluate(sums)? {
        let changed = &files[id.file as usize].changed;
        if changed.is_empty() {
            continue;
        }
        for line in lines_run(&code.bodies[id], &counts) {
            if changed.contains(&line) {
                found.insert((id.file, line));
            }
        }
    }
    Ok(found
        .into_iter()
        .map(|(file, line)| files[file as usize].quote(line))
        .collect())
}

impl FileChanges<'_> {
    fn quote(&self, line: u32) -> String {
        let text = self.lines.get(line.saturating_sub(1) as usize);
        let text = text.map_or("", |text| text.trim());
        format!("{}:{line}: {text}", self.key)
    }
}
