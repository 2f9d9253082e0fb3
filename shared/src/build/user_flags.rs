//! Takes out those of the user's compiler flags that would spoil the counts.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::system::{Digest, IoContext, Result, files};

/// The flags to take out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unwanted {
    /// Code that is instrumented another way than ours makes a program's profile unreadable.
    Instrumentation,
    /// Remapped paths in a measured crate's mapping would name no file.
    InstrumentationAndRemapping,
}

impl Unwanted {
    /// Takes the flags out of the arguments of rustc or rustdoc, which is to run in `working_folder`.
    ///
    /// An `@file` that has any is replaced by a copy in the build folder.
    pub(super) fn remove(
        self,
        args: &[OsString],
        working_folder: &Path,
        build_folder: &Path,
    ) -> Result<Vec<OsString>> {
        let mut kept = self.filter(args);
        for arg in &mut kept {
            let Some(path) = arg.to_str().and_then(|arg| arg.strip_prefix('@')) else {
                continue;
            };
            let text = files::read_source(&working_folder.join(path))?;
            let lines: Vec<OsString> = text.lines().map(OsString::from).collect();
            let kept_lines = self.filter(&lines);
            if kept_lines != lines {
                *arg = OsString::from("@");
                arg.push(write_argument_file(build_folder, &kept_lines)?);
            }
        }
        Ok(kept)
    }

    fn filter(self, args: &[OsString]) -> Vec<OsString> {
        let mut kept = Vec::new();
        let mut index = 0;
        while let Some(arg) = args.get(index) {
            let next = args.get(index + 1).and_then(|next| next.to_str());
            match self.length(&arg.to_string_lossy(), next.unwrap_or_default()) {
                Some(length) => index += length,
                None => {
                    kept.push(arg.clone());
                    index += 1;
                }
            }
        }
        kept
    }

    /// If an unwanted flag starts at `arg`, how many arguments it takes up.
    fn length(self, arg: &str, next: &str) -> Option<usize> {
        const REMAP: &str = "--remap-path-prefix";
        if self == Self::InstrumentationAndRemapping && arg.starts_with(REMAP) {
            return Some(if arg == REMAP { 2 } else { 1 });
        }
        if arg == "-C" || arg == "--codegen" {
            return sets_instrumentation(next).then_some(2);
        }
        let option = arg.strip_prefix("-C").or(arg.strip_prefix("--codegen="))?;
        sets_instrumentation(option).then_some(1)
    }
}

fn sets_instrumentation(option: &str) -> bool {
    let name = option.split('=').next().unwrap_or_default();
    name == "instrument-coverage" || name == "instrument_coverage"
}

fn write_argument_file(build_folder: &Path, lines: &[OsString]) -> Result<PathBuf> {
    let mut bytes = Vec::new();
    for line in lines {
        bytes.extend_from_slice(line.as_encoded_bytes());
        bytes.push(b'\n');
    }
    let path = build_folder.join(format!("arguments-{}", Digest::of(&bytes)));
    // Several compilers may want the same file at once, so each has its own temporary one.
    let mut file = tempfile::NamedTempFile::new_in(build_folder).during("write", &path)?;
    file.write_all(&bytes).during("write", &path)?;
    let persisted = file.persist(&path).map_err(|failure| failure.error);
    persisted.during("write", &path)?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn instrumentation_is_dropped_in_every_spelling() {
        let spellings = [
            "-Cinstrument-coverage",
            "-C instrument-coverage=off",
            "--codegen instrument_coverage=yes",
            "--codegen=instrument-coverage",
        ];
        for flag in spellings {
            let args = words(&format!("rustc {flag} -C lto"));
            let kept = Unwanted::Instrumentation.filter(&args);
            assert_eq!(kept, words("rustc -C lto"));
        }
    }

    #[test]
    fn only_a_measured_crate_loses_its_remapping() {
        let args = words("rustc --remap-path-prefix /a=b --remap-path-prefix=/a=b a.rs");
        let kept = Unwanted::InstrumentationAndRemapping.filter(&args);
        assert_eq!(kept, words("rustc a.rs"));
        assert_eq!(Unwanted::Instrumentation.filter(&args), args);
    }
}
