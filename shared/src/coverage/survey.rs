//! What a run records of the code that it did not measure.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::source::FeatureChange;

/// The product code of some packages that no measured binary has counters for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Survey {
    /// The packages that were looked at. A file of theirs that is not in `files` is measured whole.
    pub(crate) packages: BTreeSet<String>,
    /// The key is the file's path in the repository.
    pub(crate) files: BTreeMap<String, SurveyedFile>,
}

/// A file that has unmeasured code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SurveyedFile {
    pub(crate) package: String,
    /// The text, if the run has no counts for the file and so does not hold it already.
    pub(crate) source: Option<String>,
    /// These are ordered by their first lines, and no line is in two.
    pub(crate) parts: Vec<UnmeasuredPart>,
}

/// A function, a statement or a macro that was not measured.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct UnmeasuredPart {
    /// Its lines that hold code, in order.
    pub(crate) lines: Vec<u32>,
    pub(crate) reason: Reason,
}

/// Why some code was not measured, and what would change that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Reason {
    pub(crate) obstacle: Obstacle,
    #[serde(default)]
    pub(crate) features: FeatureChange,
}

/// What kept some code from being measured.
///
/// Saved runs hold these by name, so a variant may be added and none may be renamed. Where merged
/// runs differ, the earlier variant is kept, which is that of the run that came nearer to the code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Obstacle {
    /// A macro left the body without regions, and the build had no block counters.
    WrappedBody,
    NoCounters,
    NeverExpanded {
        name: String,
    },
    SwitchedOff {
        cfg: String,
    },
    /// A `cfg` is on the file's `mod`, or on one above it.
    ModuleOff {
        cfg: String,
    },
    /// The file is only in a target such as ``bin `a` ``, which is in no measured binary.
    TargetNotBuilt {
        target: String,
    },
    Undeclared,
    /// An obstacle of a later release.
    #[serde(other)]
    Unknown,
}

impl Obstacle {
    /// Whether the compiler never read the file.
    pub(crate) fn is_of_whole_file(&self) -> bool {
        matches!(
            self,
            Self::ModuleOff { .. } | Self::TargetNotBuilt { .. } | Self::Undeclared
        )
    }
}

/// Completes a sentence such as `src/a.rs:3-5 was not measured: `.
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.obstacle {
            Obstacle::WrappedBody => write!(
                f,
                "a macro wraps the body, and this build has no block counters"
            ),
            Obstacle::NoCounters => {
                write!(
                    f,
                    "no binary has counters for it, as where a macro drops or rewrites code"
                )
            }
            Obstacle::NeverExpanded { name } => write!(f, "the macro `{name}!` was never expanded"),
            Obstacle::SwitchedOff { cfg } => write!(f, "`cfg({cfg})` switched it off"),
            Obstacle::ModuleOff { cfg } => {
                write!(
                    f,
                    "the file was never compiled, because its `mod` needs `cfg({cfg})`"
                )
            }
            Obstacle::TargetNotBuilt { target } => {
                write!(
                    f,
                    "the file was never compiled into a measured binary, because the {target} is in none"
                )
            }
            Obstacle::Undeclared => {
                write!(f, "the file was never compiled, and no `mod` leads to it")
            }
            Obstacle::Unknown => write!(f, "a later release recorded why"),
        }?;
        let list = |names: &BTreeSet<String>| Vec::from_iter(names.iter().cloned()).join(",");
        let with = list(&self.features.with);
        let without = format!("`{}`", list(&self.features.without));
        match (with.is_empty(), self.features.without.is_empty()) {
            (true, true) => Ok(()),
            (false, true) => write!(f, "; measure it with --features {with}"),
            (true, false) => write!(f, "; measure it with {without} turned off"),
            (false, false) => write!(
                f,
                "; measure it with --features {with} and with {without} turned off"
            ),
        }
    }
}

impl Survey {
    /// Merges in the survey of another run. What either run measured is measured.
    pub(super) fn add(&mut self, mut other: Self) {
        self.files
            .retain(|path, ours| match other.files.remove(path) {
                Some(theirs) => {
                    ours.keep_common(theirs);
                    !ours.parts.is_empty()
                }
                None => !other.packages.contains(&ours.package),
            });
        for (path, theirs) in other.files {
            if !self.packages.contains(&theirs.package) {
                self.files.insert(path, theirs);
            }
        }
        self.packages.extend(other.packages);
    }
}

impl SurveyedFile {
    /// Keeps the lines that the other run did not measure either.
    fn keep_common(&mut self, other: Self) {
        if self.source.is_some() && other.source.is_some() && self.source != other.source {
            // Neither run has counts for the file, so an edit between them spoils nothing.
            *self = other;
            return;
        }
        let mut their_reasons = HashMap::new();
        for part in &other.parts {
            their_reasons.extend(part.lines.iter().map(|&line| (line, &part.reason)));
        }
        let mut common = Vec::new();
        for part in &self.parts {
            let mut by_reason: BTreeMap<&Reason, Vec<u32>> = BTreeMap::new();
            for line in &part.lines {
                if let Some(&theirs) = their_reasons.get(line) {
                    let lines = by_reason.entry(theirs.min(&part.reason)).or_default();
                    lines.push(*line);
                }
            }
            for (reason, lines) in by_reason {
                let reason = reason.clone();
                common.push(UnmeasuredPart { lines, reason });
            }
        }
        common.sort();
        self.parts = common;
        if other.source.is_none() {
            self.source = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn survey(package: &str, lines: &[u32], obstacle: Obstacle) -> Survey {
        let reason = Reason {
            obstacle,
            features: FeatureChange::default(),
        };
        let lines = lines.to_vec();
        let file = SurveyedFile {
            package: package.to_owned(),
            source: None,
            parts: vec![UnmeasuredPart { lines, reason }],
        };
        Survey {
            packages: [package.to_owned()].into(),
            files: [(format!("{package}.rs"), file)].into(),
        }
    }

    #[track_caller]
    fn sum(first: &Survey, second: &Survey) -> Survey {
        let mut one_way = first.clone();
        one_way.add(second.clone());
        let mut other_way = second.clone();
        other_way.add(first.clone());
        assert_eq!(one_way, other_way);
        one_way
    }

    #[test]
    fn a_sum_keeps_the_lines_that_no_run_measured_with_the_nearer_reason() {
        let whole = survey("a", &[1, 2, 3], Obstacle::Undeclared);
        let part = survey("a", &[2], Obstacle::NoCounters);
        assert_eq!(sum(&whole, &part), part);
    }

    #[test]
    fn a_run_that_measured_a_whole_package_clears_it() {
        let clean = Survey {
            packages: ["a".to_owned()].into(),
            ..Survey::default()
        };
        assert_eq!(sum(&survey("a", &[1], Obstacle::Undeclared), &clean), clean);
    }

    #[test]
    fn a_run_of_other_packages_clears_nothing() {
        let first = survey("a", &[1], Obstacle::Undeclared);
        assert_eq!(sum(&first, &Survey::default()), first);
        assert_eq!(
            sum(&first, &survey("b", &[1], Obstacle::Undeclared))
                .files
                .len(),
            2
        );
    }

    #[test]
    fn an_obstacle_of_a_later_release_is_read() {
        let read: Obstacle = serde_json::from_str(r#"{"kind": "later", "more": 1}"#).unwrap();
        assert_eq!(read, Obstacle::Unknown);
    }
}
