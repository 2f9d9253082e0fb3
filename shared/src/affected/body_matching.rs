//! Finds, for each body in the index, the body that it has become in the new build.

use std::collections::HashMap;

use super::index::Index;
use super::indexed_file::IndexedFile;
use super::state::SourceTexts;
use crate::coverage::Body;
use crate::profiles::{Bodies, BodyId, FunctionId};
use crate::source::Span;
use crate::workspace::Workspace;

/// A file of the old index, matched with the new build.
pub(super) struct MatchedFile<'a> {
    pub(super) key: &'a str,
    pub(super) old: &'a IndexedFile,
    /// For each old body, the body that it has become, if that is certain.
    pub(super) new_ids: Vec<Option<BodyId>>,
}

/// The new build, as far as matching needs it.
pub(super) struct NewBodies<'a> {
    pub(super) bodies: &'a Bodies,
    /// Each function with its body, in order.
    pub(super) functions: &'a [(FunctionId, BodyId)],
    pub(super) texts: &'a SourceTexts,
    pub(super) workspace: &'a Workspace,
}

impl NewBodies<'_> {
    pub(super) fn match_files<'i>(&self, index: &'i Index) -> Vec<MatchedFile<'i>> {
        let new_files = self.bodies.files.iter();
        let new_keys = new_files.map(|file| self.workspace.relative(&file.path));
        let file_numbers: HashMap<String, u32> = new_keys.zip(0..).collect();

        let mut matched = Vec::new();
        for (key, old) in &index.files {
            let mut new_ids = self.by_functions(old);
            if let Some(&file) = file_numbers.get(key) {
                // A C file or a dependency's has no text here, and is matched only where it was.
                let new_text = self.texts.get(key).unwrap_or(&old.source);
                let texts = (*new_text != old.source).then(|| Texts::new(&old.source, new_text));
                let candidates = &self.bodies.files[file as usize].bodies;
                for (new_id, body) in new_ids.iter_mut().zip(&old.bodies) {
                    if new_id.is_none() {
                        let found = by_text(body, candidates, texts.as_ref());
                        *new_id = found.map(|body| BodyId { file, body });
                    }
                }
            }
            matched.push(MatchedFile { key, old, new_ids });
        }
        matched
    }

    /// For each old body, the one body that those of its functions which remain now have.
    fn by_functions(&self, old: &IndexedFile) -> Vec<Option<BodyId>> {
        let mut candidates = vec![Vec::new(); old.bodies.len()];
        for &(id, body) in &old.functions {
            let first = self.functions.partition_point(|&(other, _)| other < id);
            let same = self.functions[first..].iter().take_while(|it| it.0 == id);
            candidates[body as usize].extend(same.map(|&(_, new_body)| new_body));
        }
        let only_one = |(mut found, old): (Vec<BodyId>, &Body)| {
            found.dedup();
            match found[..] {
                [only] if self.bodies[only].counts.len() == old.counts.len() => Some(only),
                _ => None,
            }
        };
        candidates
            .into_iter()
            .zip(&old.bodies)
            .map(only_one)
            .collect()
    }
}

/// The lines of a file before and after an edit.
struct Texts<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
}

impl<'a> Texts<'a> {
    fn new(old: &'a str, new: &'a str) -> Self {
        Self {
            old: old.lines().collect(),
            new: new.lines().collect(),
        }
    }

    /// Whether two bodies differ in nothing but the line on which they start.
    fn show_same_body(&self, old: &Body, new: &Body) -> bool {
        fn lines<'t>(text: &'t [&'t str], body: &Body) -> Option<&'t [&'t str]> {
            let Span { start, end } = body.extent();
            text.get((start.line as usize).checked_sub(1)?..end.line as usize)
        }
        old.name == new.name
            && old.details == new.details
            && old.regions.len() == new.regions.len()
            && relative_spans(old) == relative_spans(new)
            && lines(&self.old, old).is_some_and(|text| Some(text) == lines(&self.new, new))
    }
}

/// The regions and branches of a body, with lines counted from its first.
fn relative_spans(body: &Body) -> Vec<Span> {
    let first = body.extent().start.line;
    let mut spans = [&body.regions[..], &body.branches].concat();
    for span in &mut spans {
        span.start.line = span.start.line.wrapping_sub(first);
        span.end.line = span.end.line.wrapping_sub(first);
    }
    spans
}

/// Finds a body that has no function of its own, as when it is counted by blocks.
///
/// `texts` is `None` if the file has not changed.
fn by_text(old: &Body, candidates: &[Body], texts: Option<&Texts<'_>>) -> Option<u32> {
    let Some(texts) = texts else {
        let found = candidates.binary_search_by(|body| body.shape().cmp(&old.shape()));
        return found.ok().map(|position| position as u32);
    };
    let numbered = (0..).zip(candidates);
    let mut same = numbered.filter(|(_, new)| texts.show_same_body(old, new));
    let (first, _) = same.next()?;
    same.next().is_none().then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::affected::testing::{SOURCE, body};

    /// Checks which of the bodies on these lines of a new text is the old `second`.
    #[track_caller]
    fn check(new_text: &str, lines: &[u32], expected: Option<u32>) {
        let old = body("second", 2);
        let on_line = |&line: &u32| {
            let mut moved = old.clone();
            moved.regions[0].start.line = line;
            moved.regions[0].end.line = line;
            moved
        };
        let candidates: Vec<Body> = lines.iter().map(on_line).collect();
        let texts = Texts::new(SOURCE, new_text);
        assert_eq!(by_text(&old, &candidates, Some(&texts)), expected);
    }

    #[test]
    fn a_body_is_found_where_its_text_has_moved() {
        check(&format!("\n{SOURCE}"), &[2, 3], Some(1));
    }

    #[test]
    fn a_body_whose_text_changed_or_is_there_twice_is_not_found() {
        check(&SOURCE.replace('2', "3"), &[2], None);
        check(&SOURCE.repeat(2), &[2, 4], None);
    }
}
