//! Gives each condition of a function to its decision. The mapping lists the two apart.

use std::cmp::Reverse;
use std::ops::Range;

use super::decision::{CONDITION_LIMIT, Condition, Decision};
use super::error::{Malformed, Result};
use super::macro_tree::{MacroTree, Site};
use super::regions::Content;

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
    // In a function that was never generated, every count is zero, and no condition is constant.
    let has_counters = || tree.regions().any(|(_, content)| !content.term().is_zero());
    let may_be_constant = !decisions.is_empty() && has_counters();
    for (site, content) in tree.regions() {
        if let Content::Branch(branch) = content
            && let Some(links) = branch.links
        {
            let condition = Condition {
                span: tree
                    .in_own_file(site)
                    .ok_or(Malformed::ImpossibleDecision)?,
                after_true: links.after_true,
                after_false: links.after_false,
                is_constant: may_be_constant
                    && (branch.if_true.is_zero() || branch.if_false.is_zero()),
            };
            let slot = slot_for(links.id, site, &mut decisions, tree);
            *slot.ok_or(Malformed::ImpossibleDecision)? = Some(condition);
        }
    }
    let finished = decisions.into_iter().map(|decision| decision.finish(tree));
    let finished: Option<Vec<_>> = finished.collect();
    finished.ok_or(Malformed::ImpossibleDecision)
}

/// The place for a condition, in the innermost decision around it that lacks one of its number.
fn slot_for<'d>(
    id: usize,
    site: Site,
    decisions: &'d mut [Unfinished],
    tree: &MacroTree,
) -> Option<&'d mut Option<Condition>> {
    for site in tree.outwards(site) {
        let around = decisions.iter().enumerate().filter(|(_, decision)| {
            decision.site.file == site.file
                && decision.site.span.contains(site.span)
                && decision.conditions.get(id) == Some(&None)
        });
        let innermost =
            around.max_by_key(|(_, it)| (it.site.span.start, Reverse(it.site.span.end)));
        if let Some((index, _)) = innermost {
            return Some(&mut decisions[index].conditions[id]);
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
