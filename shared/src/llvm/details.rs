//! What a mapping can say beyond spans of code and two-way branches.

use serde::{Deserialize, Serialize};

use super::decision::Decision;

/// The rest of a body's shape. All of it is empty for Rust without MC/DC.
///
/// Saved runs hold this as JSON, so a field may be added and none may be renamed.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Details {
    /// The kind of each region, for a body of C or C++.
    pub(crate) regions: Vec<RegionKind>,
    /// The kind of each branch, for a body of C or C++.
    pub(crate) branches: Vec<BranchKind>,
    /// The regions are those of a macro's definition, and not of a function.
    pub(crate) is_macro: bool,
    pub(crate) decisions: Vec<Decision>,
}

/// What a region stands for. Of regions with the same span, the first kind wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum RegionKind {
    #[serde(rename = "c")]
    Code,
    /// The use of a macro.
    #[serde(rename = "e")]
    Expansion,
    /// What the preprocessor skipped, a comment or an empty line. It has no count.
    #[serde(rename = "s")]
    Skipped,
    /// The space between two statements, which gives its count only to the lines that it runs into.
    #[serde(rename = "g")]
    Gap,
}

/// Which outcomes a branch can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum BranchKind {
    /// Both, and its span is its condition.
    Plain,
    /// Both, and its span is the use of a macro, which may hold other branches too.
    InMacro,
    /// A `case`, or a condition that is always true.
    OnlyTrue,
    /// A condition that is always false, as in `do {} while (0)`.
    OnlyFalse,
}

impl Details {
    /// Whether clang made the body.
    pub(crate) fn is_native(&self) -> bool {
        !self.regions.is_empty()
    }

    pub(crate) fn region_kind(&self, index: usize) -> RegionKind {
        self.regions.get(index).copied().unwrap_or(RegionKind::Code)
    }

    pub(crate) fn branch_kind(&self, index: usize) -> BranchKind {
        let kind = self.branches.get(index).copied();
        kind.unwrap_or(BranchKind::Plain)
    }

    /// How many test vectors all the decisions have, or `None` if one of them is impossible.
    pub(crate) fn test_vectors(&self) -> Option<usize> {
        let decisions = self.decisions.iter();
        decisions.map(|it| Some(it.test_vectors()?.len())).sum()
    }
}
