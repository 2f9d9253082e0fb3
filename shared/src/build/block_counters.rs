//! Decides which crates get LLVM's block counters, which reach the bodies that have no regions.
//!
//! A crate gets them if it has such a body, or if a library that it uses got them. Generic code and
//! `async` blocks are compiled in the crate that uses them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::block_runtime::{BlockRuntime, LIBRARY};
use super::plan::Plan;
use super::rustc_call::RustcCall;
use crate::llvm::Binary;
use crate::source::{
    Source, WhichFunctions, declared_files, may_have_wrapped_functions, wrapped_functions,
};
use crate::system::{BlockCounting, Digest, IoContext, Result, files};

/// Every block calls the runtime, and a table has the address of each.
const FLAGS: [&str; 5] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=2",
    "-Cllvm-args=-sanitizer-coverage-prune-blocks=0",
    "-Cllvm-args=-sanitizer-coverage-trace-pc-guard",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
];

/// A crate that names one of the callbacks has a use of its own for them.
const CALLBACK_PREFIX: &str = "__sanitizer_cov_";

/// What a crate's own source says.
#[derive(Debug, PartialEq)]
enum Finding {
    Nothing,
    WrappedBody,
    OwnCallbacks,
}

/// The flags that give a member's crate block counters, or none if it is to have none.
///
/// `args` is rustc and its arguments. The decision is noted for the crates that use this one.
pub(super) fn rustc_flags(
    args: &[OsString],
    call: &RustcCall,
    plan: &Plan,
    folder: &Path,
) -> Result<Vec<String>> {
    let library = call.out_dir().join(format!("lib{}", call.output_stem()));
    let mark = mark_path(folder, &library);
    let rustc = args.split(is_flag).next().unwrap_or_default();
    let runtime = BlockRuntime::of(folder, plan, call.target())
        .filter(|runtime| wants_counters(call, plan, folder) && runtime.provide(rustc));
    let Some(runtime) = runtime else {
        files::remove(&mark)?;
        return Ok(Vec::new());
    };
    files::write_file(&mark, &[])?;

    // A library carries the runtime inside it, so whatever links the library has the runtime too.
    let mut flags = Vec::from(FLAGS.map(str::to_owned));
    flags.push(format!("-Lnative={}", runtime.folder.display()));
    flags.push(format!("-lstatic={LIBRARY}"));
    Ok(flags)
}

/// The flags that give doctests block counters, if a library that they use has them.
pub(super) fn rustdoc_flags(args: &[OsString], plan: &Plan, folder: &Path) -> Vec<String> {
    let call = RustcCall::of_rustdoc(args);
    let Some(runtime) = BlockRuntime::of(folder, plan, call.target()) else {
        return Vec::new();
    };
    if !can_count(&call, plan) || !uses_marked_library(&call, folder) {
        return Vec::new();
    }
    // Rustdoc takes no `-l`, and a doctest that names no library links none.
    let mut flags = Vec::from(FLAGS.map(str::to_owned));
    flags.push(format!("-Clink-arg={}", runtime.path().display()));
    flags.push("-Clink-arg=-lc".to_owned());
    flags
}

/// Takes the needless counting out of the programs that a call has just linked.
///
/// They are changed in place, since cargo takes them for unfinished until the wrapper ends.
pub(super) fn remove_needless_counting(call: &RustcCall, plan: &Plan) -> Result<()> {
    if plan.blocks == BlockCounting::Everywhere {
        return Ok(());
    }
    for path in call.outputs() {
        if path.extension().is_some_and(|end| end != "so") || !path.is_file() {
            continue;
        }
        let bytes = files::map(&path)?;
        // A program that keeps its calls is only slower.
        let patch = Binary::parse(&bytes).and_then(|binary| binary.without_needless_calls());
        drop(bytes);
        if let Ok(Some(patch)) = patch {
            overwrite(&path, patch.offset, &patch.bytes).during("write", &path)?;
        }
    }
    Ok(())
}

fn overwrite(path: &Path, offset: u64, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = std::fs::File::options().write(true).open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// Whether an argument is a flag, or names a file of them.
fn is_flag(arg: &OsString) -> bool {
    matches!(arg.as_encoded_bytes(), [b'-' | b'@', ..])
}

/// This file exists if a library has block counters. `library` is its path without an extension.
fn mark_path(folder: &Path, library: &Path) -> PathBuf {
    let digest = Digest::of(library.as_os_str().as_encoded_bytes()).short();
    folder.join("blocks").join(format!("{digest:016x}"))
}

/// In optimised code the line table no longer says what ran.
fn can_count(call: &RustcCall, plan: &Plan) -> bool {
    plan.blocks != BlockCounting::Off && !call.is_optimised() && !call.uses_sanitizers()
}

fn wants_counters(call: &RustcCall, plan: &Plan, folder: &Path) -> bool {
    if !can_count(call, plan) {
        return false;
    }
    let which = match plan.blocks {
        BlockCounting::UnderMacros => WhichFunctions::UnderMacro,
        _ => WhichFunctions::Wrapped,
    };
    match call
        .crate_root()
        .map_or(Finding::Nothing, |root| search_crate(root, which))
    {
        Finding::OwnCallbacks => false,
        // Only integration tests and benches have this variable, and their own code never counts.
        Finding::WrappedBody if std::env::var_os("CARGO_TARGET_TMPDIR").is_none() => true,
        _ => plan.blocks == BlockCounting::Everywhere || uses_marked_library(call, folder),
    }
}

fn uses_marked_library(call: &RustcCall, folder: &Path) -> bool {
    call.externs().into_iter().any(|path| {
        // A proc macro's code is not linked in.
        let is_linked = path.extension().is_some_and(|end| end != "so");
        is_linked && mark_path(folder, &path.with_extension("")).exists()
    })
}

/// Reads the modules of a crate, other than its test code.
fn search_crate(root: &Path, which: WhichFunctions) -> Finding {
    let mut finding = Finding::Nothing;
    let mut seen = HashSet::new();
    let mut waiting = vec![(files::resolve_dots(root), true)];
    while let Some((path, owns_folder)) = waiting.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let Ok(text) = files::read_source(&path) else {
            continue;
        };
        let source = Source::parse(&text);
        if text.contains(CALLBACK_PREFIX) && names_callback(&source) {
            return Finding::OwnCallbacks;
        }
        if may_have_wrapped_functions(&text, which) && !wrapped_functions(&source, which).is_empty()
        {
            finding = Finding::WrappedBody;
        }
        let subfolder = match path.file_stem().and_then(|stem| stem.to_str()) {
            Some(stem) if !owns_folder && stem != "mod" => stem,
            _ => "",
        };
        for declared in declared_files(&source, subfolder) {
            for candidate in declared.candidates.iter().filter(|_| !declared.test_code) {
                let child = files::resolve_dots(&path.with_file_name(candidate));
                waiting.push((child, declared.owns_folder));
            }
        }
    }
    finding
}

fn names_callback(source: &Source<'_>) -> bool {
    (0..source.len()).any(|token| source.at(token).starts_with(CALLBACK_PREFIX))
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRAPPED: &str = "#[a] async fn f() { 1 }";

    #[track_caller]
    fn check(sources: &[(&str, &str)], expected: Finding) {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in sources {
            files::write_file(&folder.path().join(path), text.as_bytes()).unwrap();
        }
        assert_eq!(
            search_crate(&folder.path().join("lib.rs"), WhichFunctions::Wrapped),
            expected
        );
    }

    #[test]
    fn a_wrapped_body_is_found_in_any_module() {
        let sources = [
            ("lib.rs", "mod a;"),
            ("a.rs", "mod b;"),
            ("a/b.rs", WRAPPED),
        ];
        check(&sources, Finding::WrappedBody);
    }

    #[test]
    fn test_modules_and_stray_files_are_not_searched() {
        let sources = [
            ("lib.rs", "#[cfg(test)] mod a;"),
            ("a.rs", WRAPPED),
            ("b.rs", WRAPPED),
        ];
        check(&sources, Finding::Nothing);
    }

    #[test]
    fn a_crate_with_its_own_callbacks_is_left_alone() {
        let own = "mod a; fn __sanitizer_cov_pcs_init() {}";
        check(&[("lib.rs", own), ("a.rs", WRAPPED)], Finding::OwnCallbacks);
    }
}
