//! Gives each condition of a function to its decision. The mapping lists the two apart.

use std::cmp::Reverse;
use std::ops::Range;

use super::decision::{CONDITION_LIMIT, Condition, Decision};
use super::error::{Malformed, Result};
use super::macro_tree::{MacroTree, Site};
use super::regions::{Content, StoredBranch};

/// A decision whose conditions are still being found.
struct Unfinished {
    site: Site,
    bitmap_end: usize,
    conditions: Vec<Option<Condition>>,
}

/// The decisions of a function, each with its bits in the function's bitmap.
///
/// What is written in a macro gets the span of the macro's use.
pub(super) fn find_decisions(tree: &MacroTree) -> Result<Vec<(Decision, Range<usize>)>> {
    let mut decisions = Vec::new();
    for (site, content) in tree.regions() {
        if let Content::Decision {
            bitmap_end,
            conditions,
        } = content
        {
            if conditions > CONDITION_LIMIT {
                return Err(Malformed::ImpossibleDecision);
            }
            decisions.push(Unfinished {
                site,
                bitmap_end,
                conditions: vec![None; conditions],
            });
        }
    }
    for (site, content) in tree.regions() {
        if let Content::Branch(branch) = content
            && branch.links.is_some()
        {
            place(branch, site, &mut decisions, tree).ok_or(Malformed::ImpossibleDecision)?;
        }
    }
    let finished = decisions.into_iter().map(|decision| decision.finish(tree));
    let finished: Option<Vec<_>> = finished.collect();
    finished.ok_or(Malformed::ImpossibleDecision)
}

/// Puts a condition into the innermost decision around it that lacks one of its number.
fn place(
    branch: StoredBranch,
    site: Site,
    decisions: &mut [Unfinished],
    tree: &MacroTree,
) -> Option<()> {
    let links = branch.links?;
    let condition = Condition {
        span: tree.in_own_file(site)?,
        after_true: links.after_true,
        after_false: links.after_false,
        is_constant: branch.if_true.is_zero() || branch.if_false.is_zero(),
    };
    for site in tree.outwards(site) {
        let around = decisions.iter_mut().filter(|decision| {
            decision.site.file == site.file
                && decision.site.span.contains(site.span)
                && decision.conditions.get(links.id) == Some(&None)
        });
        let innermost = around.max_by_key(|it| (it.site.span.start, Reverse(it.site.span.end)));
        if let Some(decision) = innermost {
            decision.conditions[links.id] = Some(condition);
            return Some(());
        }
    }
    None
}

impl Unfinished {
    fn finish(self, tree: &MacroTree) -> Option<(Decision, Range<usize>)> {
        let decision = Decision {
            span: tree.in_own_file(self.site)?,
            conditions: self.conditions.into_iter().collect::<Option<_>>()?,
        };
        let start = self
            .bitmap_end
            .checked_sub(decision.test_vectors()?.len())?;
        Some((decision, start..self.bitmap_end))
    }
}
