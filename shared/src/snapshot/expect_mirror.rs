//! Gives expect-test copies of the files to overwrite, and reads the new values from them.
//!
//! The library can only fail or write in place, but it finds its files from a variable. A folder
//! that mirrors the workspace is put there, so the user's files are never written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::expect_literal::expect_assertions;
use super::new_values::NewValues;
use crate::source::Source;
use crate::system::{Result, files, limits, paths};

/// The files that expect-test may read or write, by their paths below the workspace's root.
#[derive(Default)]
pub(crate) struct Originals {
    /// The folders of the sources, which a path with `..` in it may pass through.
    folders: BTreeSet<PathBuf>,
    /// The sources that call `expect!`.
    sources: BTreeMap<PathBuf, String>,
    /// The files that `expect_file!` names, with `None` for those that do not exist.
    named_files: BTreeMap<PathBuf, Option<Vec<u8>>>,
}

impl Originals {
    /// Reads the files that the compiled sources lead to. The error says why the library might
    /// write outside a mirror.
    pub(crate) fn read(root: &Path, compiled: &BTreeSet<PathBuf>) -> Result<Self, String> {
        let mut originals = Self::default();
        for path in compiled {
            let is_rust = path.extension().is_some_and(|it| it == "rs");
            if is_rust && let Ok(text) = files::read_text(path, limits::SOURCE_LIMIT) {
                let added = originals.add_source(root, path, &text);
                added.map_err(|doubt| format!("{} {doubt}", paths::relative(path, root)))?;
            }
        }
        Ok(originals)
    }

    fn add_source(&mut self, root: &Path, path: &Path, text: &str) -> Result<(), &'static str> {
        let source = Source::parse(text);
        let has_literals = !expect_assertions(&source).is_empty();
        let named = named_files(&source)?;
        let Ok(relative) = path.strip_prefix(root) else {
            if has_literals || !named.is_empty() {
                return Err("is outside the workspace");
            }
            return Ok(());
        };
        let folder = relative.parent().unwrap_or(relative);
        self.folders.insert(folder.to_owned());
        if has_literals {
            self.sources.insert(relative.to_owned(), text.to_owned());
        }
        for name in named {
            let file = paths::normalize(&root.join(folder).join(name));
            let Ok(below_root) = file.strip_prefix(root) else {
                return Err("names a file outside the workspace");
            };
            let bytes = files::read_if_present(&file).or(Err("names an unreadable file"))?;
            self.named_files.insert(below_root.to_owned(), bytes);
        }
        Ok(())
    }

    /// Fills a mirror with copies.
    pub(crate) fn copy_to(&self, mirror: &Path) -> Result<()> {
        let of_files = self.named_files.keys().filter_map(|path| path.parent());
        for folder in self.folders.iter().map(PathBuf::as_path).chain(of_files) {
            files::create_folder(&mirror.join(folder))?;
        }
        for (path, text) in &self.sources {
            files::write_file(&mirror.join(path), text.as_bytes())?;
        }
        for (path, bytes) in &self.named_files {
            if let Some(bytes) = bytes {
                files::write_file(&mirror.join(path), bytes)?;
            }
        }
        Ok(())
    }

    /// Reads what a test has changed in its mirror.
    pub(crate) fn compare(&self, mirror: &Path, test: &str) -> Result<NewValues> {
        let mut new = NewValues::default();
        for (path, before) in &self.sources {
            let after = files::read_text(&mirror.join(path), limits::SOURCE_LIMIT)?;
            if after != *before {
                new.add_source_of_expect(path, before, &after, test);
            }
        }
        for (path, before) in &self.named_files {
            if let Some(after) = files::read_if_present(&mirror.join(path))?
                && before.as_ref() != Some(&after)
            {
                new.add_file(path, before.as_deref(), after);
            }
        }
        Ok(new)
    }
}

/// The paths that a source gives to `expect_file!`, if the library surely reads them as relative.
fn named_files(source: &Source<'_>) -> Result<Vec<String>, &'static str> {
    let mut names = Vec::new();
    for token in 0..source.len() {
        match (source.at(token), source.at(token + 1)) {
            ("expect_file", "as") => return Err("renames `expect_file!`"),
            ("include", "!") => {
                let argument = source.bytes(token, source.partner(token + 2));
                if source.text[argument].contains("CARGO_MANIFEST_DIR") {
                    return Err("includes code by an absolute path");
                }
            }
            ("expect_file", "!") => {
                let is_plain =
                    source.ends_group(token + 4) && source.defining_macro(token).is_none();
                match source.string(token + 3) {
                    Some(name) if is_plain && !Path::new(&name).has_root() => names.push(name),
                    _ => return Err("gives `expect_file!` a computed or absolute path"),
                }
            }
            _ => {}
        }
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_relative_literal_is_known_to_stay_in_the_mirror() {
        let names = |text| named_files(&Source::parse(text)).ok();
        assert_eq!(names(r#"expect_file!["a"]"#), Some(vec!["a".to_owned()]));
        assert_eq!(names(r#"expect_file!["/a"]"#), None);
        assert_eq!(names(r#"expect_file!["a".to_owned()]"#), None);
        assert_eq!(names("expect_file![path]"), None);
        assert_eq!(names("use expect_test::expect_file as file;"), None);
    }
}
