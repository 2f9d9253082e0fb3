//! Writes the files of a commit into a folder, and leaves the user's repository as it is.
//!
//! The copy is a repository of its own that borrows the user's objects. So a build script or a test
//! that runs git there finds the old commit, and not the user's checkout above it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::git;
use super::metadata::Workspace;
use crate::system::{Result, files, os, process};

/// A hook of git's has these, and they would lead every command to the user's repository.
const LOCATING_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
];

/// The user's settings that would make the copy partial, or write beside the user's index.
const SETTINGS_OFF: [&str; 4] = [
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "submodule.recurse=false",
];

/// The mode of a submodule in a tree.
const SUBMODULE_MODE: &str = "160000 commit ";

/// How many digits a commit has in a repository that uses SHA-256.
const SHA_256_DIGITS: usize = 64;

/// Makes the copy somewhere below `folder`, and returns its root.
pub(crate) fn make(workspace: &Workspace, commit: &str, folder: &Path) -> Result<PathBuf> {
    let repository = &workspace.repository;
    let top = top_of_path_dependencies(workspace);
    let below = repository.strip_prefix(top).unwrap_or(Path::new(""));
    let root = folder.join(below);
    check_out(repository, commit, &root)?;

    // A dependency such as `../shared` is in no commit, so the copy gets today's through a link.
    for way in below.ancestors().skip(1) {
        for neighbour in files::entries(&top.join(way)) {
            let link = folder.join(neighbour.strip_prefix(top).unwrap_or(&neighbour));
            if neighbour.is_dir() && !link.exists() {
                // Cargo names the dependency that it then misses.
                _ = os::alias(&neighbour, &link);
            }
        }
    }
    Ok(root)
}

/// The nearest folder that holds both the repository and its members' path dependencies.
fn top_of_path_dependencies(workspace: &Workspace) -> &Path {
    let mut top = workspace.repository.as_path();
    let dependencies = workspace.packages.iter().flat_map(|it| &it.dependencies);
    for path in dependencies.filter_map(|dependency| dependency.path.as_ref()) {
        let mut above = top.ancestors();
        top = above.find(|it| path.starts_with(it)).unwrap_or(top);
    }
    top
}

fn check_out(repository: &Path, commit: &str, root: &Path) -> Result<()> {
    files::create_folder(root)?;
    borrow_history(repository, commit, root)?;

    // This runs in the user's repository, whose filters and remotes it may need.
    let mut work_tree = OsString::from("--work-tree=");
    work_tree.push(root);
    let mut read_tree = git_in(repository);
    for setting in SETTINGS_OFF {
        read_tree.args(["-c", setting]);
    }
    read_tree
        .arg(work_tree)
        .args(["read-tree", "--reset", "-u", commit])
        .env("GIT_INDEX_FILE", root.join(".git").join("index"));
    process::output(&mut read_tree)?;

    for (path, commit) in submodules(repository, commit)? {
        let submodule = repository.join(&path);
        // One that the user has not fetched is empty in today's run too.
        if submodule.join(".git").exists() {
            check_out(&submodule, &commit, &root.join(&path))?;
        }
    }
    Ok(())
}

/// Makes `root` a repository whose `HEAD` is the commit.
fn borrow_history(repository: &Path, commit: &str, root: &Path) -> Result<()> {
    let mut init = git_in(root);
    init.args(["init", "--quiet", "--template="]);
    if commit.len() == SHA_256_DIGITS {
        init.arg("--object-format=sha256");
    }
    process::output(&mut init)?;

    let users_file = |name| -> Result<PathBuf> {
        let printed = process::output(git_in(repository).args(["rev-parse", "--git-path", name]))?;
        Ok(repository.join(String::from_utf8_lossy(&printed).trim_end()))
    };
    let own = root.join(".git");
    let objects = users_file("objects")?;
    let alternates = own.join("objects").join("info").join("alternates");
    files::write_file(&alternates, objects.as_os_str().as_encoded_bytes())?;
    if let Some(boundary) = files::read_if_present(&users_file("shallow")?)? {
        files::write_file(&own.join("shallow"), &boundary)?;
    }
    files::write_file(&own.join("HEAD"), format!("{commit}\n").as_bytes())
}

/// The path and the commit of each submodule in a commit.
fn submodules(repository: &Path, commit: &str) -> Result<Vec<(String, String)>> {
    let listed = process::output(git_in(repository).args(["ls-tree", "-r", "-z", commit]))?;
    let mut found = Vec::new();
    for entry in String::from_utf8_lossy(&listed).split_terminator('\0') {
        let submodule = entry.strip_prefix(SUBMODULE_MODE);
        if let Some((commit, path)) = submodule.and_then(|it| it.split_once('\t')) {
            found.push((path.to_owned(), commit.to_owned()));
        }
    }
    Ok(found)
}

fn git_in(folder: &Path) -> Command {
    let mut command = git::git(folder);
    for name in LOCATING_VARIABLES {
        command.env_remove(name);
    }
    command
}
