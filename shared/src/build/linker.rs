//! Stands between rustc and the linker, to keep the object files that rustc would delete.
//!
//! They say what each function of a program refers to, which the linked program no longer does.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use serde::{Deserialize, Serialize};

use super::error::BuildError;
use super::link_args::LinkArgs;
use super::plan::Plan;
use super::role::Role;
use super::rustc_call::RustcCall;
use crate::llvm::{Binary, BuildId};
use crate::system::files::FileStamp;
use crate::system::{IoContext, Result, Stored, files, os};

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
    program: PathBuf,
    build_id: BuildId,
    /// The object files and archives, in the linker's order, without those of std.
    pub(crate) files: Vec<PathBuf>,
    /// The linker and its other arguments, without the names that differ between builds.
    pub(crate) options: Vec<String>,
    /// A folder for whatever is worked out from them. The next link empties it.
    pub(crate) folder: PathBuf,
}

impl Stored for LinkInputs {
    const KIND: &str = "link inputs";
    const VERSION: u32 = 2;
}

/// The inputs of each program in a build folder that has a record of them.
pub(crate) struct Links(Vec<LinkInputs>);

impl Links {
    pub(crate) fn read(build_folder: &Path) -> Self {
        let mut all = Vec::new();
        for folder in files::entries(&build_folder.join(LINKS_FOLDER)) {
            if let Ok(Some(inputs)) = LinkInputs::restore(&folder.join(RECORD_FILE))
                && inputs.folder == folder
            {
                all.push(inputs);
            }
        }
        Self(all)
    }

    /// What a program was linked from. Cargo may have given it another name since.
    pub(crate) fn of(&self, program: &Path) -> Option<&LinkInputs> {
        let bytes = files::map(program).ok()?;
        let build_id = Binary::parse(&bytes).ok()?.linker_id()?;
        let mut found: Vec<_> = self.0.iter().filter(|it| it.build_id == build_id).collect();
        // An earlier version can have the very same bytes, and its libraries may have changed since.
        if found.len() > 1 {
            found.retain(|inputs| FileStamp::of(&inputs.program) == FileStamp::of(program));
        }
        found.pop()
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
        _ = keep_inputs(folder, &linker, args);
    }
    Ok(status)
}

fn keep_inputs(build_folder: &Path, linker: &OsStr, args: &[OsString]) -> Option<()> {
    let args: Vec<&str> = args.iter().map(|arg| arg.to_str()).collect::<Option<_>>()?;
    let call = LinkArgs {
        args: &args,
        build_folder,
    };
    let program = call.output()?;
    let folder = build_folder.join(LINKS_FOLDER).join(program.file_name()?);
    files::empty_folder(&folder).ok()?;
    if args.iter().any(|arg| arg.starts_with('@')) {
        return None;
    }

    let mut kept = Vec::new();
    for input in call.inputs() {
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
        program: program.to_owned(),
        options: [vec![linker.to_str()?.to_owned()], call.options()].concat(),
        build_id: Binary::parse(&bytes).ok()?.linker_id()?,
        files: kept,
        folder,
    };
    inputs.store(&record).ok()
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
}
