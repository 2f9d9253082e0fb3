//! Tells whether an assertion has run in all the ways in which it can.
//!
//! That is so if every way to it starts in a test that passed, and has no condition on it. Functions
//! are told apart by name alone, so a namesake can only add a doubt.

use std::collections::{BTreeSet, HashSet};

use super::calls::Call;
use super::flow::{Form, Place, Routine};
use super::outline::Outline;

/// Whether code that did not run could reach an assertion.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Reached {
    OnlyByWhatRan,
    /// It could not, but what ran may reach it more often in another build.
    AnyNumberOfTimes,
    /// It could, from the function with this name if there is one.
    Otherwise(Option<String>),
}

/// The ways between the functions of all files.
pub(super) struct Reach<'a> {
    outlines: &'a [Outline],
    passed_functions: &'a BTreeSet<String>,
    varying_items: HashSet<&'a str>,
    varying_macros: HashSet<&'a str>,
    /// The macros that may run a call in their definition any number of times.
    repeating_macros: HashSet<&'a str>,
}

impl<'a> Reach<'a> {
    pub(super) fn of(outlines: &'a [Outline], passed_functions: &'a BTreeSet<String>) -> Self {
        let items = outlines.iter().flat_map(|it| &it.flow.varying_items);
        let varying = outlines.iter().flat_map(|it| &it.flow.varying_macros);
        let calls = outlines.iter().flat_map(|it| &it.calls);
        let repeated = calls.filter(|call| !call.place.is_counted);
        let repeating = repeated.filter_map(|call| call.defining_macro.as_ref());
        Self {
            outlines,
            passed_functions,
            varying_items: items.map(String::as_str).collect(),
            varying_macros: with_their_users(varying, outlines),
            repeating_macros: with_their_users(repeating, outlines),
        }
    }

    /// Follows every way to a call in the file with this index, back to where it starts.
    pub(super) fn of_call(&self, file: usize, call: &Call) -> Reached {
        let mut place = call.place;
        place.is_direct &= !self.varying_macros.contains(call.macro_name.as_str());
        let mut is_counted = !self.repeating_macros.contains(call.macro_name.as_str());
        let mut seen = HashSet::new();
        let mut queue = vec![(file, place)];
        while let Some((file, place)) = queue.pop() {
            if !seen.insert((file, place)) {
                continue;
            }
            let Some(index) = place.routine else {
                return Reached::Otherwise(None);
            };
            let routine = &self.outlines[file].flow.routines[index];
            let callers = self.callers(file, routine);
            let has_run = if routine.is_test {
                self.passed_functions.contains(&routine.name)
            } else {
                !callers.is_empty() && !self.is_called_in_docs(routine)
            };
            if !has_run || !place.is_direct || self.varies(file, routine) {
                return Reached::Otherwise(Some(routine.name.clone()).filter(|it| !it.is_empty()));
            }
            is_counted &= place.is_counted;
            queue.extend(callers);
        }
        if is_counted {
            Reached::OnlyByWhatRan
        } else {
            Reached::AnyNumberOfTimes
        }
    }

    /// Whether a function may do something else elsewhere. The code under test often varies, but
    /// that changes names only where a loop goes over what it returns.
    fn varies(&self, file: usize, routine: &Routine) -> bool {
        let nearby = &self.outlines[file].flow.varying_items;
        let is_varying = |word: &String| {
            nearby.contains(word) || (routine.has_loop && self.varying_items.contains(&**word))
        };
        routine.varies || routine.words.iter().any(is_varying)
    }

    /// Lists the places that may call a function of the file with this index.
    fn callers(&self, file: usize, routine: &Routine) -> Vec<(usize, Place)> {
        let mut callers = Vec::new();
        for (index, outline) in self.outlines.iter().enumerate() {
            let is_elsewhere = index != file;
            if is_elsewhere && routine.is_test {
                continue;
            }
            // In a file of one module, a bare name means that module's own function.
            let means_namesake = is_elsewhere
                && outline.inline_modules.is_empty()
                && outline.functions.contains_key(&routine.name);
            for &(place, form) in outline
                .flow
                .mentions
                .get(&routine.name)
                .into_iter()
                .flatten()
            {
                let may_be_a_call = match form {
                    Form::AfterPath => true,
                    Form::AfterDot => routine.is_method,
                    Form::Bare => !means_namesake,
                };
                if may_be_a_call {
                    callers.push((index, place));
                }
            }
        }
        callers
    }

    fn is_called_in_docs(&self, routine: &Routine) -> bool {
        let call = format!("{}(", routine.name);
        let mut docs = self.outlines.iter().flat_map(|outline| &outline.docs);
        docs.any(|doc| doc.text.contains(&call))
    }
}

/// Some macros, and those that call or rename one of them.
fn with_their_users<'a>(
    macros: impl Iterator<Item = &'a String>,
    outlines: &'a [Outline],
) -> HashSet<&'a str> {
    let mut found: HashSet<_> = macros.map(String::as_str).collect();
    let mut uses = Vec::new();
    for outline in outlines {
        for call in &outline.calls {
            let user = call.defining_macro.as_deref();
            uses.extend(user.map(|user| (user, call.macro_name.as_str())));
        }
        let renames = outline.renames.iter();
        uses.extend(renames.map(|it| (it.alias.as_str(), it.original.as_str())));
    }
    loop {
        let known = found.len();
        for &(user, used) in &uses {
            if found.contains(used) {
                found.insert(user);
            }
        }
        if found.len() == known {
            return found;
        }
    }
}
