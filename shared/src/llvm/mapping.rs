//! The coverage mapping of one function: which stretch of source each count stands for.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::bytes::Cursor;
use super::details::{BranchKind, Details, RegionKind};
use super::error::{Malformed, Result};
use super::expressions::{Expressions, Term};
use super::find_decisions::find_decisions;
use super::fingerprint::hash_of;
use super::macro_tree::MacroTree;
use super::regions::{self, Content, StoredRegion};
use crate::source::{Span, is_c_family};

/// The regions of one function, in the file that defines it.
#[derive(Debug)]
pub(crate) struct Mapping {
    pub(crate) regions: Vec<Span>,
    pub(crate) branches: Vec<Span>,
    pub(crate) details: Details,
    /// Each use of a C macro has regions where the macro is defined.
    pub(crate) expansions: Vec<Expansion>,
    /// The bits of each decision in the function's bitmap.
    pub(crate) decision_bits: Vec<Range<usize>>,
    /// One for each region, then two for each branch, then one for each region of an expansion.
    terms: Vec<Term>,
    expressions: Expressions,
}

/// The regions that one use of a macro counts in the macro's definition.
#[derive(Debug)]
pub(crate) struct Expansion {
    pub(crate) path: PathBuf,
    pub(crate) regions: Vec<Span>,
    pub(crate) details: Details,
}

impl Mapping {
    /// `table` has the files of the function's unit. This also returns the one that defines it.
    pub(super) fn decode<'t>(encoded: &[u8], table: &'t [PathBuf]) -> Result<(&'t Path, Self)> {
        let mut cursor = Cursor::new(encoded);
        let mut paths = Vec::new();
        for _ in 0..cursor.count()? {
            let path = table.get(cursor.leb128()? as usize);
            paths.push(path.ok_or(Malformed::UnlistedFile)?);
        }
        let mut mapping = Self {
            regions: Vec::new(),
            branches: Vec::new(),
            details: Details::default(),
            expansions: Vec::new(),
            decision_bits: Vec::new(),
            terms: Vec::new(),
            expressions: Expressions::read(&mut cursor)?,
        };
        let Some(&own_path) = paths.first() else {
            return Ok((table.first().ok_or(Malformed::UnlistedFile)?, mapping));
        };

        let mut files = Vec::new();
        for _ in &paths {
            files.push(regions::read_file(&mut cursor, mapping.expressions.len())?);
        }
        let tree = MacroTree::new(files)?;
        let is_rust = own_path.extension().is_some_and(|end| end == "rs");
        if !is_rust && table.iter().any(|path| is_c_family(path)) {
            mapping.add_clangs_regions(&tree, &paths);
        } else {
            mapping.add_rustcs_regions(&tree.files[0]);
        }
        (mapping.details.decisions, mapping.decision_bits) =
            find_decisions(&tree)?.into_iter().unzip();
        Ok((own_path, mapping))
    }

    /// The same for two mappings that turn the same counters into the same list of counts.
    pub(crate) fn structure(&self) -> u64 {
        let sizes = (self.regions.len(), self.branches.len());
        hash_of((sizes, &self.terms, &self.expressions, &self.decision_bits))
    }

    /// Rustc has only code and branches, and all of them in the function's own file.
    fn add_rustcs_regions(&mut self, stored: &[StoredRegion]) {
        for region in stored {
            if let Content::Code(term) = region.content {
                self.regions.push(region.span);
                self.terms.push(term);
            }
        }
        for region in stored {
            if let Content::Branch(branch) = region.content {
                self.branches.push(region.span);
                self.terms.extend([branch.if_true, branch.if_false]);
            }
        }
    }

    /// `paths` has the path of each file of the tree.
    fn add_clangs_regions(&mut self, tree: &MacroTree, paths: &[&PathBuf]) {
        (self.regions, self.details.regions) = self.add_terms_of_file(tree, 0);
        self.add_clangs_branches(tree);
        for (file, &path) in paths.iter().enumerate().skip(1) {
            let (regions, kinds) = self.add_terms_of_file(tree, file);
            if regions.is_empty() {
                continue;
            }
            self.expansions.push(Expansion {
                path: path.clone(),
                regions,
                details: Details {
                    regions: kinds,
                    is_macro: true,
                    ..Details::default()
                },
            });
        }
    }

    /// Adds the term of each region that decides on lines, and returns their spans and kinds.
    fn add_terms_of_file(&mut self, tree: &MacroTree, file: usize) -> (Vec<Span>, Vec<RegionKind>) {
        let mut spans = Vec::new();
        let mut kinds = Vec::new();
        for region in &tree.files[file] {
            kinds.push(match region.content {
                Content::Code(_) => RegionKind::Code,
                Content::Expansion(_) => RegionKind::Expansion,
                Content::Skipped => RegionKind::Skipped,
                Content::Gap(_) => RegionKind::Gap,
                Content::Branch(_) | Content::Decision { .. } => continue,
            });
            spans.push(region.span);
            self.terms.push(tree.term_of(region.content));
        }
        (spans, kinds)
    }

    /// A branch in a macro counts where the macro is used, once for each use.
    fn add_clangs_branches(&mut self, tree: &MacroTree) {
        for (site, content) in tree.regions() {
            let Content::Branch(branch) = content else {
                continue;
            };
            let Some(span) = tree.in_own_file(site) else {
                continue;
            };
            let kind = match (branch.if_true.is_zero(), branch.if_false.is_zero()) {
                (true, true) => continue,
                (true, false) => BranchKind::OnlyFalse,
                (false, true) => BranchKind::OnlyTrue,
                (false, false) if site.file == 0 => BranchKind::Plain,
                (false, false) => BranchKind::InMacro,
            };
            self.branches.push(span);
            self.details.branches.push(kind);
            self.terms.extend([branch.if_true, branch.if_false]);
        }
    }

    /// Whether this only stands in for a C or C++ function that its unit does not use.
    pub(super) fn is_native_placeholder(&self) -> bool {
        self.details.is_native() && self.terms.iter().all(|term| term.is_zero())
    }

    /// Returns a count for each region, then two for each branch, then those of the expansions.
    ///
    /// A count can be negative where a program was killed or forked, because a function is then
    /// left more or less often than it is entered.
    pub(crate) fn evaluate(&self, counters: &[u64]) -> Result<Vec<i64>> {
        self.expressions.evaluate(&self.terms, counters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A function in file 1 with no expressions. Each region is given as its encoded numbers.
    fn decode(regions: &[&[u8]]) -> Result<Mapping> {
        let head = [1, 1, 0, regions.len() as u8];
        let table = ["/", "/a.rs"].map(PathBuf::from);
        let (_, mapping) = Mapping::decode(&[&head, regions.concat().as_slice()].concat(), &table)?;
        Ok(mapping)
    }

    #[test]
    fn each_regions_line_is_counted_from_the_one_before() {
        let mapping = decode(&[&[1, 10, 1, 4, 2], &[5, 2, 9, 0, 20]]).unwrap();
        let lines: Vec<_> = mapping.regions.iter().map(|span| span.lines()).collect();
        assert_eq!(lines, [10..=14, 12..=12]);
    }

    #[test]
    fn the_counts_of_branches_come_after_those_of_regions() {
        let mapping = decode(&[&[32, 5, 9, 1, 1, 0, 5], &[1, 0, 1, 0, 9]]).unwrap();
        assert_eq!(mapping.evaluate(&[7, 4, 3]), Ok(vec![7, 4, 3]));
    }

    #[test]
    fn a_region_of_an_unknown_kind_is_refused() {
        let error = decode(&[&[56, 1, 1, 0, 5]]).unwrap_err();
        assert_eq!(error, Malformed::RegionKind(7));
    }

    #[test]
    fn a_decision_that_lacks_a_condition_is_refused() {
        let error = decode(&[&[40, 3, 2, 1, 1, 0, 9], &[48, 1, 5, 1, 2, 0, 0, 1, 0, 2]]);
        assert_eq!(error.unwrap_err(), Malformed::ImpossibleDecision);
    }

    #[test]
    fn the_conditions_of_a_function_that_was_never_generated_are_not_constant() {
        let decision = [40, 3, 2, 1, 1, 0, 9];
        let first = [48, 0, 0, 1, 2, 0, 0, 1, 0, 2];
        let second = [48, 0, 0, 2, 0, 0, 0, 6, 0, 9];
        let constants = |code: &[u8]| -> Vec<bool> {
            let mapping = decode(&[code, &decision, &first, &second]).unwrap();
            let conditions = mapping.details.decisions[0].conditions.iter();
            conditions.map(|condition| condition.is_constant).collect()
        };
        assert_eq!(constants(&[0, 0, 1, 3, 1]), [false, false]);
        assert_eq!(constants(&[1, 0, 1, 3, 1]), [true, true]);
    }

    #[test]
    fn a_region_that_ends_before_it_starts_is_refused() {
        let error = decode(&[&[1, 1, 9, 0, 5]]).unwrap_err();
        assert_eq!(error, Malformed::ImpossibleRegion);
    }
}
