//! Tells whether any assertion, run or not, is in the module and has the name of a snapshot file.
//!
//! This needs no complete run, so it finds the old file of a renamed test or module where pruning
//! has a doubt: under a filter, beside an ignored test, or in code under a `cfg`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::assertions::{base_name, without_suffix};
use super::calls::Name;
use super::kind::snapshot_name;
use super::macros::Macros;
use super::makes::file_stem;
use super::outline::Outline;
use crate::system::paths::file_name;

/// The module that a whole file is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FileModule<'a> {
    CrateRoot,
    Named(&'a str),
    /// An `include!` or a `#[path]` brings it in.
    Unknown,
}

/// Where a call is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Home<'a> {
    path: &'a Path,
    file_module: FileModule<'a>,
    /// The innermost `mod NAME { .. }` around it.
    inline_module: Option<&'a str>,
}

/// The places of all assertions of the source.
pub(super) struct Homes<'a> {
    by_name: HashMap<String, HashSet<Home<'a>>>,
    /// The calls that may give any name in their own module.
    any_name: HashSet<Home<'a>>,
    /// The calls that may also write modules, or give a name with a slash, which looks the same.
    any_path: HashSet<Home<'a>>,
    declared_modules: HashSet<&'a str>,
    /// Whether a setting may have dropped the modules from a name.
    may_lack_modules: bool,
}

impl<'a> Homes<'a> {
    pub(super) fn of(outlines: &'a [Outline]) -> Self {
        let modules = outlines.iter().flat_map(|outline| &outline.modules);
        let mut homes = Self {
            by_name: HashMap::new(),
            any_name: HashSet::new(),
            any_path: HashSet::new(),
            declared_modules: modules.map(|it| it.trim_start_matches("r#")).collect(),
            may_lack_modules: outlines.iter().any(|outline| outline.moves_snapshots),
        };
        let macros = Macros::of(outlines);
        let included: HashSet<_> = outlines.iter().flat_map(|it| &it.includes).collect();
        for outline in outlines {
            let file_module = homes.file_module(&outline.path, &included);
            for call in &outline.calls {
                let home = Home {
                    path: &outline.path,
                    file_module,
                    inline_module: call.module.as_deref(),
                };
                let writes_items = call.place.routine.is_none() || call.macro_name.starts_with('#');
                for name in macros.names_at(call) {
                    let places = match name {
                        _ if writes_items => &mut homes.any_path,
                        Name::Known(name) => homes.by_name.entry(name).or_default(),
                        Name::Hidden => &mut homes.any_name,
                        Name::Automatic | Name::Computed => &mut homes.any_path,
                    };
                    places.insert(home);
                }
            }
        }
        homes
    }

    fn file_module(&self, path: &'a Path, included: &HashSet<&PathBuf>) -> FileModule<'a> {
        if !included.contains(&path.to_owned()) {
            return FileModule::CrateRoot;
        }
        let name = match file_name(path) {
            "mod.rs" => path.parent().map(file_name),
            _ => file_stem(path),
        };
        match name {
            Some(name) if self.declared_modules.contains(name) => FileModule::Named(name),
            _ => FileModule::Unknown,
        }
    }

    /// Whether an assertion could make a snapshot file, whose header names `source`.
    pub(super) fn could_make(&self, snapshot: &Path, source: &Path) -> bool {
        let stem = snapshot_name(snapshot);
        let folder = snapshot.parent().and_then(Path::parent);
        let is_near = |home: &&Home<'_>| home.path == source || home.path.parent() == folder;
        for spelling in [stem, without_suffix(stem), base_name(stem)] {
            let parts: Vec<_> = spelling.split("__").collect();
            for split in 0..parts.len() {
                let (modules, name) = parts.split_at(split);
                let known = self.by_name.get(&name.join("__"));
                let mut homes: Vec<_> = known.into_iter().flatten().collect();
                if name.len() == 1 {
                    homes.extend(self.any_name.iter().filter(is_near));
                }
                if !modules.is_empty() || name.len() == 1 || self.may_lack_modules {
                    homes.extend(self.any_path.iter().filter(is_near));
                }
                if homes.iter().any(|home| self.fits(home, modules)) {
                    return true;
                }
            }
        }
        false
    }

    /// Whether a call could be in the module with this path, which starts with a crate.
    fn fits(&self, home: &Home<'_>, path: &[&str]) -> bool {
        let path: Vec<_> = path.iter().map(|it| it.trim_start_matches("r#")).collect();
        let Some((_, modules)) = path.split_first() else {
            return true;
        };
        if !modules.iter().all(|it| self.declared_modules.contains(it)) {
            return false;
        }
        match (home.file_module, home.inline_module) {
            (FileModule::Named(file), Some(_)) if !path.contains(&file) => false,
            (_, Some(inline)) => modules.last() == Some(&inline),
            (FileModule::Named(file), None) => path.last() == Some(&file),
            (FileModule::CrateRoot, None) => modules.is_empty(),
            (FileModule::Unknown, None) => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::gates::Built;
    use super::*;

    /// `text` is the module `parse`. Each stem is that of a snapshot beside it.
    #[track_caller]
    fn check(text: &str, made: &[&str], not_made: &[&str]) {
        let outlines = [
            Outline::parse("mod parse; mod print;", "src/lib.rs".into(), Built::Yes),
            Outline::parse(text, "src/parse.rs".into(), Built::Yes),
        ];
        let homes = Homes::of(&outlines);
        let could_make = |stem: &&&str| {
            let path = PathBuf::from(format!("src/snapshots/{stem}.snap"));
            homes.could_make(&path, Path::new("src/gone.rs"))
        };
        let found: Vec<_> = made.iter().chain(not_made).filter(could_make).collect();
        assert_eq!(found, Vec::from_iter(made));
    }

    #[test]
    fn a_name_is_made_only_in_the_module_of_its_assertion() {
        check(
            "#[cfg(a)] mod tests { fn t() { assert_snapshot!(1); } }",
            &["app__parse__tests__t", "app__parse__tests__t-2@x", "t"],
            &[
                "app__parse__tests__u",
                "app__parse__t",
                "app__print__tests__t",
                "app__parse__old__tests__t",
            ],
        );
    }

    #[test]
    fn a_computed_or_hidden_name_may_be_any_of_its_module() {
        for call in ["assert_snapshot!(name, 1)", "other::check!(1)"] {
            let text = format!("fn t() {{ {call}; }}");
            check(&text, &["app__parse__any"], &["app__old__any"]);
        }
    }

    #[test]
    fn a_macro_among_items_may_write_modules() {
        check("cases!(a);", &["app__parse__a__t"], &["app__old__a__t"]);
    }
}
