//! Which of the recorded tests the changes since their run can affect, and why. In doubt, a test is affected.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::{Texts, listed};
use crate::affected::{COMPILER, Index, IndexedFile, State};
use crate::coverage::{Body, Run};
use crate::harness::{Listing, Status};
use crate::source::{Edit, Kind, Source, Span};

/// The old and the new text of each file that has both, and in which they differ.
pub(super) type Parsed<'a> = BTreeMap<&'a str, [Source<'a>; 2]>;

pub(super) fn parse_edited<'a>(index: &'a Index, texts: &Texts<'a>) -> Parsed<'a> {
    let edited = index.files.iter().filter_map(|(key, file)| {
        Some((
            key,
            file,
            *texts.get(key).filter(|&&text| text != file.source)?,
        ))
    });
    edited
        .map(|(key, file, text)| {
            (
                key.as_str(),
                [Source::parse(&file.source), Source::parse(text)],
            )
        })
        .collect()
}

pub(super) struct Impact<'a> {
    pub(super) index: &'a Index,
    /// For each recorded test, why it must run, if it must.
    pub(super) reasons: Vec<Option<String>>,
    /// The files in which only the insides of functions, or positions, changed.
    pub(super) edits: BTreeMap<&'a str, Edit<'a>>,
    is_unchanged: bool,
}

/// The first key whose value is not the same on both sides.
fn differing<'k, V, W: PartialEq>(
    old: &'k BTreeMap<String, V>,
    new: &'k BTreeMap<String, V>,
    value: fn(&V) -> W,
) -> impl Iterator<Item = &'k String> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter()
        .filter(move |&key| old.get(key).map(value) != new.get(key).map(value))
}

impl<'a> Impact<'a> {
    pub(super) fn assess(
        index: &'a Index,
        now: &State,
        texts: &Texts<'_>,
        parsed: &'a Parsed<'a>,
    ) -> Self {
        let then = &index.state;
        let edits = parsed
            .iter()
            .filter_map(|(&key, [old, new])| Some((key, Edit::between(old, new)?)))
            .collect();
        let mut impact = Self {
            index,
            reasons: vec![None; index.tests.len()],
            edits,
            is_unchanged: false,
        };

        // A file that the compiler has begun or ceased to read is no longer, or newly, among the data.
        let is_compiled = |key: &String| {
            [then, now]
                .iter()
                .any(|state| state.compiled.contains_key(key))
                || texts.contains_key(key)
                || index.files.contains_key(key)
        };
        let is_output = |key: &String| {
            now.outputs.iter().any(|output| {
                std::path::Path::new(key)
                    .ancestors()
                    .any(|part| !part.as_os_str().is_empty() && output.ends_with(part))
                    && !now.data.contains_key(key)
            })
        };
        let mut data = differing(&then.data, &now.data, |(_, digest)| *digest)
            .filter(|key| !is_compiled(key) && !is_output(key));
        if let Some(what) = differing(&then.settings, &now.settings, |digest| *digest)
            .next()
            .or_else(|| data.next())
        {
            impact.mark_where(&format!("{what} changed"), |_| true);
            return impact;
        }

        let sources = index.files.keys().chain(texts.keys()).filter(|&key| {
            parsed.contains_key(key.as_str())
                || index.files.contains_key(key) != texts.contains_key(key)
        });
        let changed: Vec<_> = sources
            .chain(differing(&then.compiled, &now.compiled, |digest| *digest))
            .map(String::as_str)
            .collect();
        let rebuilt: BTreeSet<_> =
            differing(&then.binaries, &now.binaries, |digest| *digest).collect();
        impact.is_unchanged = changed.is_empty() && rebuilt.is_empty();

        let signs = HiddenDependencies::find(index, texts, &changed);
        let beyond_bodies = changed
            .iter()
            .find(|key| !impact.edits.contains_key(**key))
            .map(|key| format!("{key} changed outside a function's body"));
        let unexplained = (changed.is_empty() && !rebuilt.is_empty())
            .then(|| "their binary was rebuilt".to_owned());
        let within_bodies = impact.follow_edits(signs.observes_position);
        if let Some(cause) = beyond_bodies.or(unexplained).or(within_bodies) {
            impact.mark_where(&cause, |test| {
                index.tests[test]
                    .binaries
                    .iter()
                    .any(|binary| rebuilt.contains(binary))
            });
            // What a build script leaves for tests to read is in no binary.
            let made = differing(&then.compiled, &now.compiled, |digest| *digest).find(|key| {
                key.contains("/out/") && !key.ends_with(".rs") || key.contains("build script")
            });
            made.into_iter()
                .for_each(|key| impact.mark_where(&format!("{key} changed"), |_| true));
        }
        for (key, spans, reason) in signs.marked {
            impact.mark_entering(
                &index.files[key],
                |body| overlaps(body, &spans),
                |_| reason.to_owned(),
            );
        }
        impact.mark_where("they did not pass last time", |test| {
            !matches!(index.tests[test].status, Status::Passed | Status::Ignored)
        });
        impact.mark_where("not all that they run can be recorded", |test| {
            index.tests[test].is_opaque
        });
        impact
    }

    pub(super) fn mark_where(&mut self, reason: &str, is_affected: impl Fn(usize) -> bool) {
        let unmarked = self
            .reasons
            .iter_mut()
            .enumerate()
            .filter(|(test, found)| found.is_none() && is_affected(*test));
        unmarked.for_each(|(_, found)| *found = Some(reason.to_owned()));
    }

    /// Marks the tests that entered certain bodies. Gives whether a proc macro did.
    pub(super) fn mark_entering(
        &mut self,
        file: &IndexedFile,
        wanted: impl Fn(&Body) -> bool,
        reason: impl Fn(&Body) -> String,
    ) -> bool {
        let wanted: Vec<_> = file.bodies.iter().map(wanted).collect();
        let mut in_compiler = false;
        let read = wanted.contains(&true).then(|| {
            file.visit_hits(|hit, body| {
                if wanted[hit.body as usize] {
                    in_compiler |= hit.test == COMPILER;
                    self.reasons
                        .get_mut(hit.test as usize)
                        .into_iter()
                        .for_each(|found| _ = found.get_or_insert_with(|| reason(body)));
                }
            })
        });
        if read == Some(None) {
            self.mark_where("the index is damaged", |_| true);
        }
        in_compiler
    }

    /// Marks the tests that entered an edited function. Gives the cause if an edit can reach further than that.
    fn follow_edits(&mut self, observes_position: bool) -> Option<String> {
        let (edits, mut further) = (std::mem::take(&mut self.edits), None);
        for (&key, edit) in &edits {
            let file = &self.index.files[key];
            let is_measured = |span: &Span| {
                file.bodies
                    .iter()
                    .any(|body| span.contains(body.regions[0]))
            };
            if let Some(span) = edit.changed.iter().find(|span| !is_measured(span)) {
                further = Some(format!(
                    "{key}:{} changed, in a function that is not measured",
                    span.start.line
                ));
            }
            if self.mark_entering(
                file,
                |body| overlaps(body, &edit.changed),
                |body| format!("{} changed, in {key}", body.name),
            ) {
                further = Some(format!(
                    "{key} changed, in a function that a proc macro runs"
                ));
            }
            if observes_position {
                let has_moved = |body: &Body| {
                    body.regions
                        .iter()
                        .any(|&span| edit.moved(span) != Some(span))
                };
                let reason =
                    format!("code in {key} moved, and the workspace looks at line numbers");
                if self.mark_entering(file, has_moved, |_| reason.clone()) || edit.moves_constants()
                {
                    further = Some(reason);
                }
            }
        }
        self.edits = edits;
        further
    }

    /// The recorded run, if it stands as it is for these tests.
    pub(super) fn unchanged_run(&self, listings: &[Listing<'_>]) -> Option<Run> {
        let recorded: BTreeSet<_> = self
            .index
            .tests
            .iter()
            .map(|test| test.id.clone())
            .collect();
        let stands = self.is_unchanged
            && self.reasons.iter().all(Option::is_none)
            && listed(listings).collect::<BTreeSet<_>>() == recorded;
        Run::from_bytes(stands.then_some(&self.index.run)?).ok()
    }
}

fn overlaps(body: &Body, spans: &[Span]) -> bool {
    body.regions.iter().any(|region| {
        spans
            .iter()
            .any(|span| region.start < span.end && span.start < region.end)
    })
}

/// What the source gives away about the ways in which a test can depend on code that it does not run.
struct HiddenDependencies<'a> {
    observes_position: bool,
    /// Files, the functions in them whose tests must run, and why.
    marked: Vec<(&'a str, Vec<Span>, &'static str)>,
}

impl<'a> HiddenDependencies<'a> {
    fn find(index: &'a Index, texts: &Texts<'_>, changed: &[&str]) -> Self {
        const BUILDERS: [&str; 6] = [
            "\"cargo\"",
            "\"CARGO\"",
            "\"rustc\"",
            "trybuild",
            "escargot",
            "compiletest_rs",
        ];
        let each = index.files.par_iter().filter(|(_, file)| {
            !changed.is_empty() || BUILDERS.iter().any(|word| file.source.contains(word))
        });
        let found = each.map(|(key, file)| {
            let source = Source::parse(&file.source);
            let reads =
                |token: usize| !changed.is_empty() && may_name_source(&source, token, changed);
            let marked = [
                (
                    source.functions_where(|token| BUILDERS.contains(&source.at(token))),
                    "they start cargo",
                ),
                (
                    source.functions_where(reads),
                    "they may read a source file that changed",
                ),
            ];
            let now = texts
                .get(key)
                .filter(|&&text| text != file.source)
                .map(|text| Source::parse(text));
            let observes = std::iter::once(&source)
                .chain(&now)
                .any(|source| (0..source.len()).any(|token| source.observes_position(token)));
            (
                observes,
                marked
                    .into_iter()
                    .filter(|(spans, _)| !spans.is_empty())
                    .map(|(spans, reason)| (key.as_str(), spans, reason))
                    .collect::<Vec<_>>(),
            )
        });
        let (observes, marked): (Vec<_>, Vec<_>) = found.unzip();
        Self {
            observes_position: observes.contains(&true),
            marked: marked.concat(),
        }
    }
}

/// Whether a token could be how a test finds one of these files, to read it as text.
fn may_name_source(source: &Source<'_>, token: usize, changed: &[&str]) -> bool {
    if source.at(token) == "file" {
        return source.macro_call(token).is_some();
    }
    // These make the file a module, which is no reading.
    let is_module = source.before(token, 2) == "path" && source.before(token, 1) == "="
        || source.before(token, 3) == "include";
    let Some(text) =
        (source.kind(token) == Some(Kind::Text) && !is_module && source.at(token).len() < 300)
            .then(|| source.string(token))
            .flatten()
    else {
        return false;
    };
    let name = text
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    matches!(name, "src" | "rs" | ".rs" | "*.rs")
        || changed
            .iter()
            .any(|key| key.rsplit('/').next() == Some(name))
}
