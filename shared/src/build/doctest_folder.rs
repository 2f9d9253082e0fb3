//! Gives one doctest a folder of its own for its profiles, when a run records each test.
//!
//! Rustdoc does not tell its runner which doctest it starts. The name of a merged one is read from
//! the source that rustdoc wrote. The folder of any other has the name of its kept binary.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::profile_variable::direct_profiles;
use crate::system::{Digest, IoContext, Result, files, paths};

/// If this variable is set, each doctest gets a folder within the one that its profiles would go to.
pub(crate) const DOCTESTS_APART: &str = "COVSNAP_DOCTESTS_APART";

/// The file in a doctest's folder that holds its name, if that is known.
pub(crate) const DOCTEST_NAME_FILE: &str = "name";

/// A binary of merged doctests runs the one whose number is in this variable.
const MERGED_NUMBER: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";

/// The file name under which a doctest's binary is kept.
pub(super) fn kept_name(binary: &Path) -> String {
    Digest::of(binary.as_os_str().as_encoded_bytes()).to_string()
}

/// Makes the doctest that `command` runs from `binary` write to a folder of its own, if that is wanted.
pub(super) fn set_apart(command: &mut Command, binary: &Path) -> Result<()> {
    command.env_remove(DOCTESTS_APART);
    let pattern = std::env::var_os("LLVM_PROFILE_FILE").map(PathBuf::from);
    let Some(pattern) = pattern.filter(|_| std::env::var_os(DOCTESTS_APART).is_some()) else {
        return Ok(());
    };
    let number = std::env::var(MERGED_NUMBER).ok();
    let folder = pattern.with_file_name(match &number {
        Some(number) => format!("{}-{number}", kept_name(binary)),
        None => kept_name(binary),
    });
    files::create_folder(&folder)?;
    direct_profiles(command, &folder.join(paths::file_name(&pattern)));
    if let Some(name) = number.and_then(|number| merged_name(binary, &number)) {
        let path = folder.join(DOCTEST_NAME_FILE);
        std::fs::write(&path, name).during("write", &path)?;
    }
    Ok(())
}

fn merged_name(binary: &Path, number: &str) -> Option<String> {
    let beside = files::entries(binary.parent()?);
    let source = beside.iter().find(|path| {
        let name = paths::file_name(path);
        name.starts_with("doctest_runner_") && name.ends_with(".rs")
    })?;
    name_in_source(&files::read_source(source).ok()?, number)
}

/// The name is the first string in the doctest's module.
fn name_in_source(source: &str, number: &str) -> Option<String> {
    let (_, module) = source.split_once(&format!("mod __doctest_{number} {{"))?;
    let literal = &module[module.find('"')?..];
    // Rust and JSON agree on the escapes of quotes and backslashes.
    let mut strings = serde_json::Deserializer::from_str(literal).into_iter::<String>();
    strings.next()?.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_merged_doctest_is_found_by_its_whole_number() {
        let source = r#"mod __doctest_10 { f("ten") } mod __doctest_1 { f("src\\a.rs - é", "b") }"#;
        assert_eq!(name_in_source(source, "1").unwrap(), r"src\a.rs - é");
        assert_eq!(name_in_source(source, "2"), None);
    }
}
