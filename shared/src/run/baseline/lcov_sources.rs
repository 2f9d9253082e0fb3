//! Finds the text that an lcov baseline was measured on, among the versions that git has.

use std::collections::BTreeSet;
use std::path::Path;

use crate::coverage::{FileRun, Misfit, Report, Run};
use crate::workspace::{Workspace, git, history};

/// The names under which the default branch may be known.
const DEFAULT_BRANCHES: [&str; 5] = [
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "main",
    "master",
];

/// How many of a file's last versions are tried when no likely one fits.
const OLDER_VERSIONS: usize = 20;

/// Gives each file without text the version that fits its counts best, if any fits.
pub(super) fn find_sources(run: &mut Run, today: &Report<'_>, workspace: &Workspace) {
    let repository = &workspace.repository;
    // Other tools list files that no report of ours has.
    let left_out = &today.run.provenance.left_out;
    run.files.retain(|key, file| {
        let is_counted_today = today.files.iter().any(|file| file.key == key);
        let is_left_out = left_out.contains_key(key) || Path::new(key).is_absolute();
        file.source.is_some() || is_counted_today || !is_left_out
    });

    let mut unknown = Vec::new();
    for (key, file) in &mut run.files {
        if file.source.is_some() {
            continue;
        }
        let now = today.run.files.get(key).and_then(|it| it.source.as_deref());
        if has_todays_lines(key, file, today) {
            file.source = best_fit(file, now);
        }
        if file.source.is_none() {
            unknown.push((key, file, now));
        }
    }
    if unknown.is_empty() {
        return;
    }

    let commits = likely_commits(today, repository);
    let mut wanted = Vec::new();
    for (key, ..) in &unknown {
        wanted.extend(commits.iter().map(|commit| format!("{commit}:{key}")));
    }
    let mut texts = history::texts(repository, &wanted).into_iter();
    for (key, file, now) in unknown {
        let likely = Vec::from_iter(texts.by_ref().take(commits.len()).flatten());
        file.source = best_fit(file, likely.iter().map(String::as_str).chain(now));
        if file.source.is_none() {
            let older = history::versions(repository, key, OLDER_VERSIONS);
            file.source = best_fit(file, older.iter().map(String::as_str));
        }
    }
}

/// Whether the lcov file counts exactly the lines that today's report does.
fn has_todays_lines(key: &str, file: &FileRun, today: &Report<'_>) -> bool {
    let Some(now) = today.files.iter().find(|file| file.key == key) else {
        return false;
    };
    let lines = now.lines.iter().map(|(line, _)| line);
    lines.eq(file.imported.lines.keys())
}

/// The commits that a baseline is usually made of, the likeliest first.
fn likely_commits(today: &Report<'_>, repository: &Path) -> Vec<String> {
    let merge_base = |revision: &str| git::merge_base(repository, revision).ok();
    let mut commits = Vec::from_iter(today.diff_base.as_deref().and_then(merge_base));
    commits.extend(DEFAULT_BRANCHES.into_iter().find_map(merge_base));
    commits.extend(history::commit_of(repository, "HEAD"));
    commits.extend(history::commit_of(repository, "HEAD^"));
    let mut seen = BTreeSet::new();
    commits.retain(|commit| seen.insert(commit.clone()));
    commits
}

/// Of texts that fit equally well, the first is taken.
fn best_fit<'a>(file: &FileRun, texts: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let judged = texts
        .into_iter()
        .map(|text| (Misfit::of(&file.imported, text), text));
    let (misfit, text) = judged.min_by_key(|&(misfit, _)| misfit)?;
    misfit.is_possible().then(|| text.to_owned())
}
