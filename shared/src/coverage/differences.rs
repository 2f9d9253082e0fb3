//! The sentences that say where a comparison is not of like with like.

use std::collections::{BTreeMap, BTreeSet};

use super::comparison::FileComparison;
use super::run::Run;
use super::setup::Setup;
use crate::system::text::counted;

/// The most files or packages that a sentence names.
const NAMED: usize = 5;

/// How the baseline was made otherwise than today's run, whose set-up is `now`.
pub(super) fn differences(before: &Run, today: &Run, now: &Setup) -> Vec<String> {
    let then = &before.provenance.setup;
    let mut sentences = Vec::new();
    let choices = [
        ("features", &then.features, &now.features),
        ("targets", &then.targets, &now.targets),
    ];
    for (what, then, now) in choices {
        if then != now && !then.is_empty() && !now.is_empty() {
            sentences.push(format!(
                "the baseline was made with different {what}: {} then, {} now",
                list(then),
                list(now)
            ));
        }
    }
    sentences.extend(other_exclusions(then, now));
    sentences.extend(other_packages(before, today));

    let selection = before.provenance.selection.as_ref();
    if before.partial || selection.is_some_and(|tests| tests.omission().is_some()) {
        sentences.push("the baseline is a partial run, so it may lack lines that ran".to_owned());
    }
    if then.has_failures {
        sentences.push("a test failed in the baseline, so it may lack lines that ran".to_owned());
    }
    sentences
}

fn other_exclusions(then: &Setup, now: &Setup) -> Option<String> {
    let mut only_then = Vec::new();
    let mut only_now = Vec::new();
    for rules in [
        (&then.exclusion_flags, &now.exclusion_flags),
        (&then.exclusion_keys, &now.exclusion_keys),
    ] {
        if let (Some(then), Some(now)) = rules {
            only_then.extend(then.difference(now));
            only_now.extend(now.difference(then));
        }
    }
    let sides = sides(&only_then, &only_now)?;
    Some(format!(
        "the baseline was made with different exclusions: {sides}; today's are applied to both"
    ))
}

/// A package that only one of the two workspaces has is part of the change, and is not named.
fn other_packages(before: &Run, today: &Run) -> Option<String> {
    if before.provenance.has_gaps || today.provenance.has_gaps {
        return None;
    }
    let only_in = |run: &Run, other: &Run| -> Vec<String> {
        let packages = run.packages.difference(&other.packages);
        let members = &other.provenance.seen.members;
        let in_both = packages.filter(|&name| members.contains(name));
        in_both.cloned().collect()
    };
    let sides = sides(&only_in(before, today), &only_in(today, before))?;
    Some(format!(
        "the baseline was made with different packages: {sides}"
    ))
}

fn sides(only_then: &[impl AsRef<str>], only_now: &[impl AsRef<str>]) -> Option<String> {
    let mut sides = Vec::new();
    if !only_then.is_empty() {
        sides.push(format!("only then {}", list(only_then)));
    }
    if !only_now.is_empty() {
        sides.push(format!("only now {}", list(only_now)));
    }
    (!sides.is_empty()).then(|| sides.join("; "))
}

/// Names the files whose lines could not be followed.
pub(super) fn not_followed(files: &BTreeMap<String, FileComparison>) -> Option<String> {
    let unfollowed = files.iter().filter(|(_, file)| file.is_unfollowed);
    let keys: BTreeSet<_> = unfollowed.map(|(key, _)| key).collect();
    (!keys.is_empty()).then(|| {
        format!(
            "only the totals of {} are compared, and the baseline's may count test code: lcov holds \
             no source text, and no known version fits its lines; a run from --save holds its text",
            list(keys)
        )
    })
}

/// Says how many lines that ran have left the report although they are still in their files.
pub(super) fn no_longer_counted(files: &BTreeMap<String, usize>) -> Option<String> {
    let lines: usize = files.values().sum();
    (lines > 0).then(|| {
        format!(
            "excluded or not compiled now, and so not among the lost lines: \
             {} that ran in the baseline, in {}",
            counted(lines, "line"),
            list(files.keys())
        )
    })
}

fn list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names = Vec::from_iter(names);
    let named = names.iter().take(NAMED).map(AsRef::as_ref);
    let mut text = named.collect::<Vec<&str>>().join(", ");
    if names.len() > NAMED {
        text += &format!(" and {} more", names.len() - NAMED);
    }
    text
}
