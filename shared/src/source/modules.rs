//! The other files that a file brings into its crate.

use std::path::PathBuf;

use super::Source;
use super::attributes::Meaning;
use super::exclusions::{Ranges, attributed, markers};

pub(crate) struct Declared {
    /// Where it may be, below the folder of the declaring file.
    pub(crate) candidates: Vec<PathBuf>,
    /// Its own modules are beside it, as for `mod.rs`, whatever its name.
    pub(crate) owns_folder: bool,
    pub(crate) test_code: bool,
    /// By any attribute or marker, test code included.
    pub(crate) excluded: bool,
}

/// `subfolder` is where the file's own modules are: empty for `lib.rs` or `mod.rs`, and `a` for `a.rs`.
pub(crate) fn declared_files(source: &Source<'_>, subfolder: &str) -> Vec<Declared> {
    let is_module = |index: usize| source.at(index) == "mod" && source.at(index + 2) == ";";
    let is_include =
        |index: usize| source.at(index) == "include" && source.macro_call(index).is_some();
    let places: Vec<_> = (0..source.len())
        .filter(|&index| is_module(index) || is_include(index))
        .collect();
    if places.is_empty() {
        return Vec::new();
    }
    let test_code = Ranges::new(attributed(source, |meaning| meaning == Meaning::TestCode));
    let excluded = Ranges::new(
        [
            attributed(source, |_| true),
            markers(source).unwrap_or_default().nodes,
        ]
        .concat(),
    );
    let declared = places.into_iter().map(|index| {
        let (candidates, owns_folder) = match source.at(index) {
            "mod" => module_files(source, index, subfolder),
            _ => (
                source
                    .string(index + 3)
                    .map(PathBuf::from)
                    .into_iter()
                    .collect(),
                true,
            ),
        };
        let offset = source.range(index).start;
        Declared {
            candidates,
            owns_folder,
            test_code: test_code.contains(offset),
            excluded: excluded.contains(offset),
        }
    });
    declared.collect()
}

fn module_files(source: &Source<'_>, keyword: usize, subfolder: &str) -> (Vec<PathBuf>, bool) {
    let name = |keyword: usize| source.at(keyword + 1).trim_start_matches("r#").to_owned();
    let inline = source
        .groups_around(keyword)
        .filter(|&open| source.before(open, 2) == "mod")
        .map(|open| open - 2);
    let mut folders: Vec<_> = inline
        .map(|outer| {
            path_attributes(source, outer)
                .pop()
                .unwrap_or_else(|| name(outer))
        })
        .collect();
    let is_top_level = folders.is_empty();
    folders.push(subfolder.to_owned());
    let folder: PathBuf = folders.iter().rev().collect();
    let given = path_attributes(source, keyword);
    if given.is_empty() {
        return (
            vec![
                folder.join(name(keyword) + ".rs"),
                folder.join(name(keyword)).join("mod.rs"),
            ],
            false,
        );
    }
    (
        given
            .into_iter()
            .map(|path| {
                if is_top_level {
                    path.into()
                } else {
                    folder.join(path)
                }
            })
            .collect(),
        true,
    )
}

/// Each `path = "..."` on a module, under any `cfg_attr`.
fn path_attributes(source: &Source<'_>, keyword: usize) -> Vec<String> {
    let visibility = if source.before(keyword, 1) == ")" {
        source.partner(keyword - 1)
    } else {
        keyword
    };
    let first = visibility - usize::from(source.before(visibility, 1) == "pub");
    let names = (source.attributes_start(first)..first)
        .filter(|&index| source.at(index) == "path" && source.at(index + 1) == "=");
    names.filter_map(|index| source.string(index + 2)).collect()
}
