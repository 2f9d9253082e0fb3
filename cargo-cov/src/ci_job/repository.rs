//! What git says of where a repository is hosted.

use std::path::Path;
use std::process::Command;

/// The names to try for the default branch, where the remote does not name it.
const USUAL_BRANCHES: [&str; 2] = ["main", "master"];

/// Returns git's answer, or `None` if it has none, as outside a repository.
fn ask(repository: &Path, args: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    let output = git.args(args).current_dir(repository).output().ok()?;
    let answer = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| answer.trim().to_owned())
}

pub(super) fn origin(repository: &Path) -> Option<String> {
    ask(repository, &["remote", "get-url", "origin"])
}

/// Returns the remote's default branch, else one with a usual name, else the current one.
pub(super) fn default_branch(repository: &Path) -> String {
    let of_remote = ask(repository, &["symbolic-ref", "refs/remotes/origin/HEAD"]);
    if let Some(name) = of_remote
        && let Some(branch) = name.strip_prefix("refs/remotes/origin/")
    {
        return branch.to_owned();
    }
    for branch in USUAL_BRANCHES {
        let name = format!("refs/heads/{branch}");
        if ask(repository, &["show-ref", "--verify", &name]).is_some() {
            return branch.to_owned();
        }
    }
    let current = ask(repository, &["symbolic-ref", "--short", "HEAD"]);
    current.unwrap_or_else(|| USUAL_BRANCHES[0].to_owned())
}
