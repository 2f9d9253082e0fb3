//! Follows macros through renames and wrappers, to learn which names each gives to snapshots.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::calls::{Call, Name};
use super::outline::Outline;

/// Insta's assertions.
const ASSERTIONS: &str = "assert_snapshot assert_binary_snapshot assert_compact_debug_snapshot \
    assert_compact_json_snapshot assert_csv_snapshot assert_debug_snapshot assert_display_snapshot \
    assert_json_snapshot assert_ron_snapshot assert_toml_snapshot assert_yaml_snapshot";

/// Macros of the standard library, of insta and of a few common crates that assert on no snapshot.
/// The calls in their arguments are read like any others.
const PLAIN: &str = "addr_of addr_of_mut assert assert_eq assert_matches assert_ne cfg column \
    compile_error concat dbg debug_assert debug_assert_eq debug_assert_ne env eprint eprintln file \
    format format_args include_bytes include_str line matches module_path offset_of option_env \
    panic pin print println ready stringify thread_local todo try unimplemented unreachable vec \
    write writeln \
    allow_duplicates glob with_settings \
    anyhow bail bitflags cfg_if debug ensure error formatdoc indoc info json lazy_static quote \
    trace warn";

/// What a macro's name may stand for, apart from the macros of the source.
#[derive(Default)]
struct Meaning<'a> {
    /// Itself, and each name that it is a rename of.
    originals: BTreeSet<&'a str>,
    /// Whether any of those is a macro whose definition is not known.
    is_hidden: bool,
}

/// All the macros that the source calls. They are told apart by name alone, so a name stands for
/// everything that it means anywhere.
pub(super) struct Macros<'a> {
    meanings: HashMap<&'a str, Meaning<'a>>,
    /// The names that each of the source's own macros gives to snapshots.
    wrappers: HashMap<&'a str, HashSet<Name>>,
}

impl<'a> Macros<'a> {
    pub(super) fn of(outlines: &'a [Outline]) -> Self {
        let calls = || outlines.iter().flat_map(|outline| &outline.calls);
        let mut renames: HashMap<&str, BTreeSet<&str>> = HashMap::new();
        let mut known = HashSet::new();
        known.extend(
            ASSERTIONS
                .split_whitespace()
                .chain(PLAIN.split_whitespace()),
        );
        for outline in outlines {
            known.extend(outline.macros.iter().map(String::as_str));
            for rename in outline.renames.iter().filter(|it| it.alias != it.original) {
                renames
                    .entry(&rename.alias)
                    .or_default()
                    .insert(&rename.original);
            }
        }
        let mut macros = Self {
            meanings: HashMap::new(),
            wrappers: HashMap::new(),
        };
        for call in calls() {
            let name = call.macro_name.as_str();
            macros
                .meanings
                .entry(name)
                .or_insert_with(|| Meaning::of(name, &renames, &known));
        }
        // A wrapper may call a wrapper, so go on until nothing more is learnt.
        while macros.learn_wrappers(calls()) {}
        macros
    }

    /// Adds to each wrapper the names that the calls in it give. Tells whether any was new.
    fn learn_wrappers(&mut self, calls: impl Iterator<Item = &'a Call>) -> bool {
        let mut has_learnt = false;
        for call in calls {
            let Some(wrapper) = &call.defining_macro else {
                continue;
            };
            let mut names = self.own_names(call);
            names.extend(self.wrapped_names(&call.macro_name).cloned());
            let known = self.wrappers.entry(wrapper).or_default();
            for name in names {
                has_learnt |= known.insert(match name {
                    Name::Automatic => call.automatic.clone(),
                    other => other,
                });
            }
        }
        has_learnt
    }

    /// Lists all the names that a call outside a macro's definition may give. None is automatic.
    pub(super) fn names_at(&self, call: &Call) -> Vec<Name> {
        if call.defining_macro.is_some() {
            return Vec::new();
        }
        let mut names = self.own_names(call);
        names.extend(self.wrapped_names(&call.macro_name).cloned());
        for name in &mut names {
            if *name == Name::Automatic {
                *name = call.automatic.clone();
            }
        }
        names
    }

    /// Lists the names that a call may give if its macro is not one of the source's own.
    pub(super) fn own_names(&self, call: &Call) -> Vec<Name> {
        let mut names = Vec::new();
        let Some(meaning) = self.meanings.get(call.macro_name.as_str()) else {
            return names;
        };
        for original in meaning
            .originals
            .iter()
            .filter(|it| it.contains("snapshot"))
        {
            names.extend(call.name_as(original));
        }
        if meaning.is_hidden && !call.is_inline() {
            names.push(Name::Hidden);
        }
        names
    }

    /// Lists the names that a macro gives through the definitions in the source.
    pub(super) fn wrapped_names(&self, macro_name: &str) -> impl Iterator<Item = &Name> {
        let meaning = self.meanings.get(macro_name);
        let originals = meaning.into_iter().flat_map(|meaning| &meaning.originals);
        originals
            .filter_map(|original| self.wrappers.get(original))
            .flatten()
    }
}

impl<'a> Meaning<'a> {
    fn of(
        name: &'a str,
        renames: &HashMap<&str, BTreeSet<&'a str>>,
        known: &HashSet<&str>,
    ) -> Self {
        let mut meaning = Self::default();
        let mut queue = vec![name];
        while let Some(name) = queue.pop() {
            if !meaning.originals.insert(name) {
                continue;
            }
            match renames.get(name) {
                Some(originals) => queue.extend(originals),
                None => meaning.is_hidden |= !known.contains(name),
            }
        }
        // Renames that go in a ring lead to no definition.
        meaning.is_hidden |= !meaning.originals.iter().any(|name| known.contains(name));
        meaning
    }
}
