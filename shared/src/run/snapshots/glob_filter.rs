//! Warns of a `--glob-filter` that matched nothing, as such a run passes without checking anything.

use std::collections::BTreeSet;

use globset::GlobBuilder;

use super::context::RunContext;
use super::observed::Observed;
use crate::snapshot::SnapFile;
use crate::system::{files, limits};

pub(super) fn warn_of_idle_filters(context: &RunContext<'_>, observed: &Observed) {
    // Under `--affected`, the test that a filter matches may not have run.
    if context.options.glob_filter.is_empty() || context.options.affected {
        return;
    }
    let mut snapshot_files = context.pending_paths_of(&observed.processes);
    snapshot_files.extend(observed.references().cloned());
    let mut inputs = BTreeSet::new();
    for path in snapshot_files {
        let text = files::read_text(&path, limits::SIZE_LIMIT).unwrap_or_default();
        inputs.extend(SnapFile::parse(&text).field("input_file"));
    }
    for filter in &context.options.glob_filter {
        if !filter.split(';').any(|glob| matches_any(glob, &inputs)) {
            context.session.host.warn(&format!(
                "--glob-filter `{filter}` matched the input of no snapshot file\n  \
                 help: it is matched against the whole path, as in `inputs/a.txt` or `*a.txt`"
            ));
        }
    }
}

/// Insta matches an input's path from the base folder of its `glob!`, which may be any above it.
fn matches_any(glob: &str, inputs: &BTreeSet<String>) -> bool {
    let Ok(glob) = GlobBuilder::new(glob).case_insensitive(true).build() else {
        return false;
    };
    let matcher = glob.compile_matcher();
    inputs.iter().any(|input| {
        let mut tails = input.match_indices('/').map(|(at, _)| &input[at + 1..]);
        matcher.is_match(input) || tails.any(|tail| matcher.is_match(tail))
    })
}
