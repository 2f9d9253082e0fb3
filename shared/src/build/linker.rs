//! Stands between rustc and the linker, to keep the object files that rustc would delete.
//!
//! They say what each function of a program refers to, which the linked program no longer does.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use serde::{Deserialize, Serialize};

use super::error::BuildError;
use super::plan::Plan;
use super::role::Role;
use super::rustc_call::RustcCall;
use crate::llvm::{Binary, BuildId};
use crate::system::{IoContext, Result, Stored, files, os, paths};

/// This variable names the linker that rustc would have started.
const USER_LINKER: &str = "COVSNAP_USER_LINKER";

/// The linker that rustc takes for a Linux host.
const DEFAULT_LINKER: &str = "cc";

/// In a build folder, this has a folder for each program.
const LINKS_FOLDER: &str = "links";

const RECORD_FILE: &str = "inputs";

/// What one program was linked from.
#[derive(Serialize, Deserialize)]
pub(crate) struct LinkInputs {
    build_id: BuildId,
    /// The object files and archives, in the linker's order, without those of std.
    pub(crate) files: Vec<PathBuf>,
    /// A folder for whatever is worked out from them. The next link empties it.
    pub(crate) folder: PathBuf,
}

impl Stored for LinkInputs {
    const KIND: &str = "link inputs";
    const VERSION: u32 = 1;
}

impl LinkInputs {
    /// The inputs of each program in a build folder that has a record of them.
    pub(crate) fn all_in(build_folder: &Path) -> HashMap<BuildId, Self> {
        let mut all = HashMap::new();
        for folder in files::entries(&build_folder.join(LINKS_FOLDER)) {
            if let Ok(Some(inputs)) = Self::restore(&folder.join(RECORD_FILE))
                && inputs.folder == folder
            {
                all.insert(inputs.build_id.clone(), inputs);
            }
        }
        all
    }
}

/// Has rustc link through us, if it makes a program for Linux with a linker that we know.
pub(super) fn intercept(rustc: &mut Command, call: &RustcCall, plan: &Plan, folder: &Path) {
    if !plan.linux || !call.makes_program() || call.codegen_option("linker-flavor").is_some() {
        return;
    }
    let is_for_host = call.target().is_none_or(|target| target == plan.host);
    let linker = match call.codegen_option("linker") {
        Some(chosen) => chosen,
        None if is_for_host && is_on_path(DEFAULT_LINKER) => DEFAULT_LINKER,
        None => return,
    };
    if let Some(role) = role_for(Path::new(linker))
        && role.path(folder).exists()
    {
        let mut flag = OsString::from("-Clinker=");
        flag.push(role.path(folder));
        rustc.arg(flag).env(USER_LINKER, linker);
    }
}

/// Rustc chooses its flags by the linker's name, so ours must suggest the same as the user's.
fn role_for(linker: &Path) -> Option<Role> {
    let stem = linker.file_stem()?.to_str()?;
    let is_version = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit());
    match stem.rsplit('-').find(|word| !is_version(word))? {
        "cc" | "c++" => Some(Role::Linker),
        "gcc" | "g++" | "clang" | "clang++" => Some(Role::NamedLinker),
        _ => None,
    }
}

fn is_on_path(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| os::is_executable(&folder.join(program)))
}

/// Runs the user's linker, and then keeps what it linked. `folder` is the build folder.
pub(super) fn link(folder: &Path, args: &[OsString]) -> Result<ExitStatus> {
    let linker = std::env::var_os(USER_LINKER).ok_or(BuildError::NotStartedByCargo)?;
    let status = Command::new(&linker).args(args).status();
    let status = status.during("start", &linker)?;
    if status.success() {
        // Without a record, `--affected` reruns the program's tests and says why.
        _ = keep_inputs(folder, args);
    }
    Ok(status)
}

fn keep_inputs(build_folder: &Path, args: &[OsString]) -> Option<()> {
    let args: Vec<&str> = args.iter().map(|arg| arg.to_str()).collect::<Option<_>>()?;
    let program = Path::new(values_of("-o", &args).pop()?);
    let folder = build_folder.join(LINKS_FOLDER).join(program.file_name()?);
    files::empty_folder(&folder).ok()?;
    if args.iter().any(|arg| arg.starts_with('@')) {
        return None;
    }

    let mut kept = Vec::new();
    for input in inputs_among(&args, build_folder) {
        if input.extension().is_some_and(|end| end == "o") {
            let copy = folder.join(format!("{}.o", kept.len()));
            if std::fs::hard_link(&input, &copy).is_err() {
                std::fs::copy(&input, &copy).ok()?;
            }
            kept.push(copy);
        } else {
            kept.push(std::path::absolute(input).ok()?);
        }
    }
    let bytes = files::map(program).ok()?;
    let record = folder.join(RECORD_FILE);
    let inputs = LinkInputs {
        build_id: Binary::parse(&bytes).ok()?.linker_id()?,
        files: kept,
        folder,
    };
    inputs.store(&record).ok()
}

/// The object files and archives that a linker's arguments name, without std's and our own.
fn inputs_among(args: &[&str], build_folder: &Path) -> Vec<PathBuf> {
    let mut inputs = Vec::new();
    for word in args.iter().flat_map(|arg| words_of(arg)) {
        let path = Path::new(word);
        let is_of_std = path.iter().any(|part| part == "rustlib") && word.ends_with(".rlib");
        // That file only lists symbols, to have them linked.
        let is_rustcs = paths::file_name(path) == "symbols.o";
        let is_ours = path.parent() == Some(build_folder);
        let is_code = [".o", ".a", ".rlib"].iter().any(|end| word.ends_with(end));
        if is_code && !word.starts_with('-') && !is_of_std && !is_rustcs && !is_ours {
            inputs.push(path.to_owned());
        }
    }
    let folders = values_of("-L", args);
    for library in values_of("-l", args) {
        let name = match library.strip_prefix(':') {
            Some(exact) => exact.to_owned(),
            None => format!("lib{library}.a"),
        };
        let mut places = folders.iter().map(|folder| Path::new(folder).join(&name));
        inputs.extend(places.find(|path| name.ends_with(".a") && path.is_file()));
    }
    inputs
}

/// The words that an argument gives to the linker proper.
fn words_of(arg: &str) -> Vec<&str> {
    match arg.strip_prefix("-Wl,") {
        Some(words) => words.split(',').collect(),
        None => vec![arg],
    }
}

/// Every value of a flag of one letter, whether it is joined to the flag or the next argument.
fn values_of<'a>(flag: &str, args: &[&'a str]) -> Vec<&'a str> {
    let mut values = Vec::new();
    for (index, arg) in args.iter().enumerate() {
        match arg.strip_prefix(flag) {
            Some("") => values.extend(args.get(index + 1)),
            Some(joined) => values.push(joined),
            None => {}
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_name_suggests_what_the_users_linker_does() {
        let check = |linker, expected| assert_eq!(role_for(Path::new(linker)), expected);
        check("/usr/bin/cc", Some(Role::Linker));
        check("aarch64-linux-gnu-gcc", Some(Role::NamedLinker));
        check("clang-22", Some(Role::NamedLinker));
        check("rust-lld", None);
        check("link.sh", None);
    }

    #[test]
    fn the_inputs_are_the_objects_and_archives_of_the_build() {
        let folder = tempfile::tempdir().unwrap();
        let native = folder.path().join("libnative.a");
        std::fs::write(&native, "").unwrap();
        let args = [
            "/b/x/symbols.o",
            "/b/deps/a.rcgu.o",
            "/b/startup-x.o",
            "/b/deps/libb.rlib",
            "/rust/lib/rustlib/x/lib/libstd.rlib",
            "-Wl,--whole-archive,c.a",
            "-lnative",
            "-lc",
            "-L",
            folder.path().to_str().unwrap(),
        ];
        let expected = ["/b/deps/a.rcgu.o", "/b/deps/libb.rlib", "c.a"].map(PathBuf::from);
        let inputs = inputs_among(&args, Path::new("/b"));
        assert_eq!(inputs, [&expected[..], &[native]].concat());
    }
}
