//! Which changed lines each test ran.

use std::collections::{BTreeSet, HashMap};

use super::counting::Code;
use super::tally::CounterSums;
use crate::coverage::lines_run;
use crate::harness::TestId;
use crate::system::Result;
use crate::workspace::{Workspace, git};

/// For each test, as `path:line` with the line's text.
pub(crate) fn changed_lines_run(
    code: &Code<'_>,
    each: &HashMap<TestId, CounterSums>,
    base: &str,
    workspace: &Workspace,
) -> Result<HashMap<TestId, Vec<String>>> {
    let changes = git::Changes::since(&workspace.repository, base)?;
    let files = code.bodies.files.iter().map(|(path, _)| {
        let (key, text) = (
            workspace.relative(path),
            code.sources
                .modules
                .get(path)
                .map_or("", |module| &module.text),
        );
        (
            changes.lines_near(&key, text),
            text.lines().collect::<Vec<_>>(),
            key,
        )
    });
    let files: Vec<_> = files.collect();
    let of_test = |(id, tally): (&TestId, &CounterSums)| {
        let counts = code.catalog.evaluate(tally, &code.bodies)?;
        let in_changed_files = counts
            .iter()
            .filter(|((file, _), _)| !files[*file as usize].0.is_empty());
        let lines = in_changed_files.flat_map(|(&(file, body), counts)| {
            lines_run(&code.bodies.files[file as usize].1[body as usize], counts)
                .map(move |line| (file as usize, line))
        });
        let lines: BTreeSet<_> = lines
            .filter(|(file, line)| files[*file].0.contains(line))
            .collect();
        let told = lines.into_iter().map(|(file, line)| {
            let (_, text, key) = &files[file];
            format!(
                "{key}:{line}: {}",
                text.get(line.saturating_sub(1) as usize)
                    .map_or("", |text| text.trim())
            )
        });
        Ok((id.clone(), told.collect()))
    };
    each.iter().map(of_test).collect()
}
