//! The source files that have changed since a run.

use std::collections::BTreeMap;

use crate::system::text::one_line;

/// The most stale files that a message names.
const NAMED_FILES: usize = 10;

/// What has happened to a source file since a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Staleness {
    Edited,
    Deleted,
    New,
}

/// The files of a checkout that are not as a run saw them, by their paths in the repository.
pub(crate) type StaleFiles = BTreeMap<String, Staleness>;

/// Names the first few files, as in `a.rs (edited), b.rs (new)`.
pub(crate) fn name_stale_files(files: &StaleFiles) -> String {
    let mut names = Vec::new();
    for (path, staleness) in files.iter().take(NAMED_FILES) {
        let word = match staleness {
            Staleness::Edited => "edited",
            Staleness::Deleted => "deleted",
            Staleness::New => "new",
        };
        names.push(format!("{} ({word})", one_line(path)));
    }
    if files.len() > NAMED_FILES {
        names.push(format!("and {} more", files.len() - NAMED_FILES));
    }
    names.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_of_stale_files_is_cut_short() {
        let paths = (0..NAMED_FILES + 2).map(|number| format!("{number}.rs"));
        let text = name_stale_files(&paths.map(|path| (path, Staleness::New)).collect());
        assert!(text.starts_with("0.rs (new), 1.rs (new), "), "{text}");
        assert!(text.ends_with(", and 2 more"), "{text}");
    }
}
