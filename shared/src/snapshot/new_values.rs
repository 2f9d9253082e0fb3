//! The values that a library gave by overwriting copies of the user's files.

use std::path::{Path, PathBuf};

use super::assertions::Assertion;
use super::expect_literal::{code_around, expect_assertions, snapbox_assertions, value_of};
use super::expected_file::ExpectedFile;
use super::records::Record;
use super::snapbox_literal::written_value;
use crate::source::Source;

/// The new values that one test wrote. Paths start from the workspace's root.
#[derive(Default)]
pub(crate) struct NewValues {
    /// The records of inline values, each with its source.
    pub(crate) inline: Vec<(PathBuf, Record)>,
    pub(crate) files: Vec<NewFile>,
    /// The sources in which more than literals changed, as when one literal is written twice.
    pub(crate) garbled: Vec<PathBuf>,
    /// The files that are not below the root, by their whole paths.
    pub(crate) outside: Vec<PathBuf>,
}

/// All that a file should hold.
pub(crate) struct NewFile {
    pub(crate) path: PathBuf,
    /// The [`ExpectedFile::mark_of`] what the file held.
    pub(crate) replaces: String,
    pub(crate) value: Vec<u8>,
}

impl NewValues {
    pub(super) fn add_file(&mut self, path: &Path, before: Option<&[u8]>, after: Vec<u8>) {
        self.files.push(NewFile {
            path: path.to_owned(),
            replaces: ExpectedFile::mark_of(before),
            value: after,
        });
    }

    /// Adds the literals that expect-test changed in a source.
    pub(super) fn add_source_of_expect(
        &mut self,
        path: &Path,
        before: &str,
        after: &str,
        test: &str,
    ) {
        let (before, after) = (Source::parse(before), Source::parse(after));
        let (old, new) = (expect_assertions(&before), expect_assertions(&after));
        let read = |assertion: &Assertion<'_>| Some(value_of(&after, assertion));
        self.add_records(
            path,
            changed_literals((&before, &old), (&after, &new), read, test),
        );
    }

    /// Adds the literals that snapbox changed in a source. A source that has none is generated code,
    /// and is a snapshot as a whole.
    pub(super) fn add_source_of_snapbox(
        &mut self,
        path: &Path,
        before: Option<&[u8]>,
        after: Vec<u8>,
        test: &str,
    ) {
        let old_text = String::from_utf8_lossy(before.unwrap_or_default());
        let old_source = Source::parse(&old_text);
        let old = snapbox_assertions(&old_source);
        if old.is_empty() {
            return self.add_file(path, before, after);
        }
        let new_text = String::from_utf8_lossy(&after);
        let new_source = Source::parse(&new_text);
        let new = snapbox_assertions(&new_source);
        let read = |assertion: &Assertion<'_>| written_value(&new_text[assertion.literal.clone()]);
        let records = changed_literals((&old_source, &old), (&new_source, &new), read, test);
        self.add_records(path, records);
    }

    fn add_records(&mut self, path: &Path, records: Option<Vec<Record>>) {
        let Some(records) = records else {
            return self.garbled.push(path.to_owned());
        };
        for record in records {
            self.inline.push((path.to_owned(), record));
        }
    }
}

/// A source and the assertions of one library in it.
type Version<'a> = (&'a Source<'a>, &'a [Assertion<'a>]);

/// Makes a record of each literal that changed. Gives `None` if anything else changed too.
fn changed_literals(
    (before, old_assertions): Version<'_>,
    (after, new_assertions): Version<'_>,
    read_new: impl Fn(&Assertion<'_>) -> Option<String>,
    test: &str,
) -> Option<Vec<Record>> {
    if code_around(before, old_assertions) != code_around(after, new_assertions) {
        return None;
    }
    let mut records = Vec::new();
    for (old, new) in old_assertions.iter().zip(new_assertions) {
        if before.text[old.literal.clone()] == after.text[new.literal.clone()] {
            continue;
        }
        let (old_value, new_value) = (value_of(before, old), read_new(new)?);
        if old_value != new_value {
            records.push(Record::of_other_library(old, test, old_value, new_value));
        }
    }
    Some(records)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_snapbox(before: &str, after: &str) -> NewValues {
        let mut values = NewValues::default();
        values.add_source_of_snapbox(
            Path::new("a.rs"),
            Some(before.as_bytes()),
            after.into(),
            "t",
        );
        values
    }

    #[test]
    fn a_source_whose_code_changed_gives_no_value() {
        let mut values = NewValues::default();
        let path = Path::new("a.rs");
        values.add_source_of_expect(path, r#"expect!["a"];"#, r#"expect!["bb"b"];"#, "t");
        assert_eq!(values.garbled, [path]);
    }

    #[test]
    fn only_the_literals_that_changed_give_values() {
        let values = of_snapbox(
            "str![[r\"a\"]]; str![];",
            "str![[r\"a\"]]; str![[r#\"\nb\n\n\"#]];",
        );
        let new: Vec<_> = values.inline.iter().map(|it| it.1.new_value()).collect();
        assert_eq!(new, [Some("b\n")]);
    }

    #[test]
    fn a_source_without_literals_is_a_snapshot_as_a_whole() {
        let values = of_snapbox("const A: u8 = 1;", "const A: u8 = 2;");
        assert_eq!(values.files[0].value, b"const A: u8 = 2;");
    }
}
