//! Questions to git that may have no answer, as outside a repository.

use std::collections::BTreeSet;
use std::path::Path;

use super::git::{self, ask};
use crate::system::{Result, text};

fn answer(repository: &Path, args: &[&str]) -> Option<String> {
    Some(ask(repository, args).ok()?.trim().to_owned())
}

/// The commit that a revision names.
pub(crate) fn commit_of(repository: &Path, revision: &str) -> Option<String> {
    let commit = format!("{revision}^{{commit}}");
    let args = ["rev-parse", "--verify", "--end-of-options", &commit];
    answer(repository, &args)
}

pub(crate) fn is_shallow(repository: &Path) -> bool {
    answer(repository, &["rev-parse", "--is-shallow-repository"]).is_some_and(|it| it == "true")
}

/// The address of the remote `origin`.
pub(crate) fn origin(repository: &Path) -> Option<String> {
    answer(repository, &["remote", "get-url", "origin"])
}

/// The paths in the repository of the files that are not as `HEAD` has them.
pub(crate) fn uncommitted_files(repository: &Path) -> Result<BTreeSet<String>> {
    let mut paths = BTreeSet::from_iter(git::untracked_files(repository)?);
    let changed = git::changed_files(repository, "HEAD")?;
    paths.extend(changed.into_iter().map(|file| file.path));
    Ok(paths)
}

/// The text of each `COMMIT:PATH` that exists, as rustc would see it.
pub(crate) fn texts(repository: &Path, names: &[String]) -> Vec<Option<String>> {
    // A line break would end the request, and no object has an empty name.
    let names = names
        .iter()
        .map(|it| if it.contains('\n') { "" } else { it });
    let names: Vec<&str> = names.collect();
    let printed = git::cat_files(repository, &names).unwrap_or_default();

    let mut rest = printed.as_slice();
    let mut texts = Vec::new();
    for name in names {
        if let Some(after) = rest.strip_prefix(format!("{name} missing\n").as_bytes()) {
            rest = after;
            texts.push(None);
            continue;
        }
        let blob = git::take_blob(&mut rest).map(String::from_utf8_lossy);
        texts.push(blob.map(|it| text::without_bom(&it).replace("\r\n", "\n")));
    }
    texts
}

/// The last few texts that a file has had, the latest first.
pub(crate) fn versions(repository: &Path, path: &str, limit: usize) -> Vec<String> {
    let limit = format!("--max-count={limit}");
    let only_path = format!(":(literal){path}");
    let commits = answer(repository, &["rev-list", &limit, "HEAD", "--", &only_path]);
    let commits = commits.unwrap_or_default();
    let names = Vec::from_iter(commits.lines().map(|commit| format!("{commit}:{path}")));
    texts(repository, &names).into_iter().flatten().collect()
}
