//! Finds which doctest a binary was made from, by where its coverage mapping puts its `main`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::coverage::function_name;
use crate::llvm::Binary;
use crate::system::{files, paths};

/// Picks the name of a doctest that has a binary to itself. It is `None` unless exactly one fits.
pub(crate) fn doctest_name<'a>(binary: &Path, names: &'a [String]) -> Option<&'a str> {
    let (file, line) = place_of_main(binary)?;
    name_at(&file, line, names)
}

fn place_of_main(path: &Path) -> Option<(PathBuf, u32)> {
    let bytes = files::map(path).ok()?;
    let binary = Binary::parse(&bytes).ok()?;
    let mut symbols = HashMap::new();
    let listed = binary.symbols(|digest, name| {
        if memchr::memmem::find(name, b"rust_out").is_some() {
            symbols.insert(digest, String::from_utf8_lossy(name).into_owned());
        }
    });
    listed.ok()?;
    // A function's symbol is in the section of names, or else in the DWARF.
    if symbols.is_empty() {
        symbols.extend(binary.counter_table(&|_| true).ok()?.symbols);
    }
    symbols.retain(|_, symbol| function_name(symbol).starts_with("rust_out::main"));

    let found = binary.functions().ok()?;
    let mut places = Vec::new();
    for record in &found.records {
        if symbols.contains_key(&record.key.name) {
            let (file, mapping) = found.decode(record).ok()?;
            if let Some(entry) = mapping.regions.first() {
                // `main` itself has the shortest name. An attribute may have left it no regions.
                let length = symbols[&record.key.name].len();
                places.push((length, paths::normalize(file), entry.start.line));
            }
        }
    }
    let (_, file, line) = places.into_iter().min()?;
    Some((file, line))
}

/// The doctest that starts last before a line. Rustdoc's lines within it are only roughly right.
fn name_at<'a>(file: &Path, line: u32, names: &'a [String]) -> Option<&'a str> {
    let mut earlier = Vec::new();
    for name in names {
        if let Some((path, start)) = place_in_name(name)
            && start < line
            && file.ends_with(paths::normalize(Path::new(path)))
        {
            earlier.push((start, name.as_str()));
        }
    }
    earlier.sort_unstable();
    match earlier[..] {
        [.., (before, _), (last, _)] if before == last => None,
        [.., (_, name)] => Some(name),
        [] => None,
    }
}

/// Reads the file and the line of a name such as `src/lib.rs - parse (line 12)`.
fn place_in_name(name: &str) -> Option<(&str, u32)> {
    let (before, after) = name.rsplit_once("(line ")?;
    let (path, _item) = before.rsplit_once(" - ")?;
    let (line, _) = after.split_once(')')?;
    Some((path, line.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(line: u32, names: &[&str], expected: Option<&str>) {
        let names: Vec<_> = names.iter().map(|&name| name.to_owned()).collect();
        assert_eq!(name_at(Path::new("/p/a.rs"), line, &names), expected);
    }

    #[test]
    fn a_line_belongs_to_the_doctest_of_its_file_that_starts_last_before_it() {
        let names = ["a.rs - (line 1)", "b.rs - g (line 3)", "a.rs - f (line 5)"];
        check(5, &names, Some(names[0]));
        check(6, &names, Some(names[2]));
    }

    #[test]
    fn doctests_that_a_macro_wrote_on_one_line_are_not_guessed_at() {
        check(3, &["a.rs - f (line 1)", "a.rs - g (line 1)"], None);
    }
}
