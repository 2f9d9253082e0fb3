//! Judges a `cfg` by what one compilation set, and finds the features that would make it hold.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::predicate::{CfgOption, Predicate};

/// Whether a predicate holds. The lesser of two is their `all`, and the greater their `any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    fn of(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

/// What one compilation set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Configuration {
    Known(BTreeSet<CfgOption>),
    /// Somebody else started cargo.
    Unknown,
}

/// A change of features that turns some code on. It is empty where no such change does.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FeatureChange {
    pub(crate) with: BTreeSet<String>,
    pub(crate) without: BTreeSet<String>,
}

impl FeatureChange {
    pub(crate) fn is_empty(&self) -> bool {
        self.with.is_empty() && self.without.is_empty()
    }
}

impl Configuration {
    pub(crate) fn judge(&self, predicate: &Predicate) -> Truth {
        let judge = |part| self.judge(part);
        match predicate {
            Predicate::Option(option) => match self {
                Self::Known(options) => Truth::of(options.contains(option)),
                Self::Unknown => Truth::Maybe,
            },
            Predicate::Literal(value) => Truth::of(*value),
            Predicate::All(parts) => parts.iter().map(judge).min().unwrap_or(Truth::Yes),
            Predicate::Any(parts) => parts.iter().map(judge).max().unwrap_or(Truth::No),
            Predicate::Not(inner) => match judge(inner) {
                Truth::No => Truth::Yes,
                Truth::Maybe => Truth::Maybe,
                Truth::Yes => Truth::No,
            },
            Predicate::Unread => Truth::Maybe,
        }
    }

    /// Judges predicates that must all hold.
    pub(crate) fn judge_all<'a>(&self, all: impl IntoIterator<Item = &'a Predicate>) -> Truth {
        let truths = all.into_iter().map(|predicate| self.judge(predicate));
        truths.min().unwrap_or(Truth::Yes)
    }

    /// Finds a small change among a package's `features` that makes a predicate hold.
    pub(crate) fn change_for(
        &self,
        predicate: &Predicate,
        features: &BTreeSet<String>,
    ) -> FeatureChange {
        let change = self.change(predicate, true, features).unwrap_or_default();
        if let Self::Known(options) = self {
            // A feature that one part wants may be what another part forbids.
            let mut options = options.clone();
            options.extend(change.with.iter().map(|name| CfgOption::feature(name)));
            for name in &change.without {
                options.remove(&CfgOption::feature(name));
            }
            if Self::Known(options).judge(predicate) == Truth::No {
                return FeatureChange::default();
            }
        }
        change
    }

    /// Returns `None` if no change of features gives the predicate the wanted value.
    fn change(
        &self,
        predicate: &Predicate,
        wanted: bool,
        features: &BTreeSet<String>,
    ) -> Option<FeatureChange> {
        let truth = self.judge(predicate);
        let mut change = FeatureChange::default();
        if truth == Truth::of(wanted) {
            return Some(change);
        }
        match (predicate, wanted) {
            (Predicate::Not(inner), _) => return self.change(inner, !wanted, features),
            (Predicate::Any(parts), true) | (Predicate::All(parts), false) => {
                let changes = parts.iter();
                return changes
                    .filter_map(|part| self.change(part, wanted, features))
                    .min_by_key(|it| (it.is_empty(), it.without.len(), it.with.len()));
            }
            (Predicate::All(parts), true) | (Predicate::Any(parts), false) => {
                for part in parts {
                    let FeatureChange { with, without } = self.change(part, wanted, features)?;
                    change.with.extend(with);
                    change.without.extend(without);
                }
            }
            (Predicate::Option(option), _) if option.as_feature().is_some() => {
                let name = features.get(option.as_feature()?)?.clone();
                if wanted {
                    change.with.insert(name);
                } else {
                    change.without.insert(name);
                }
            }
            _ if truth == Truth::Maybe => {}
            _ => return None,
        }
        Some(change)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::tokens::Source;

    fn unix_with_std() -> Configuration {
        Configuration::Known([CfgOption::named("unix"), CfgOption::feature("std")].into())
    }

    fn predicate(text: &str) -> Predicate {
        Predicate::at(&Source::parse(&text.replace('\'', "\"")), 0)
    }

    #[track_caller]
    fn check_change(text: &str, with: &[&str], without: &[&str]) {
        let features = ["a", "b", "std"].map(str::to_owned).into();
        let change = unix_with_std().change_for(&predicate(text), &features);
        assert_eq!(Vec::from_iter(change.with), with);
        assert_eq!(Vec::from_iter(change.without), without);
    }

    #[test]
    fn an_unread_part_leaves_a_doubt_only_where_it_decides() {
        let judge = |text| unix_with_std().judge(&predicate(text));
        assert_eq!(judge("any($a, unix)"), Truth::Yes);
        assert_eq!(judge("all($a, windows)"), Truth::No);
        assert_eq!(judge("not(all($a, unix))"), Truth::Maybe);
    }

    #[test]
    fn all_needs_every_missing_feature_and_any_needs_one() {
        check_change(
            "all(unix, feature='a', feature='b', feature='std')",
            &["a", "b"],
            &[],
        );
        check_change("any(windows, feature='b', feature='a')", &["b"], &[]);
    }

    #[test]
    fn a_negated_feature_must_be_turned_off() {
        check_change("all(feature='a', not(feature='std'))", &["a"], &["std"]);
    }

    #[test]
    fn no_feature_is_named_where_none_would_help() {
        check_change("all(windows, feature='a')", &[], &[]);
        check_change("feature='undeclared'", &[], &[]);
        check_change("all(feature='a', not(feature='a'))", &[], &[]);
    }
}
