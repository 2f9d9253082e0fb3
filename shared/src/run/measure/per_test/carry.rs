//! Bringing the counts of tests that need not run over to the new build.

use std::collections::{BTreeMap, HashMap};

use super::impact::Impact;
use super::{Record, listed};
use crate::affected::{Hit, IndexedTest};
use crate::coverage::Body;
use crate::harness::{Listing, TestId};
use crate::run::measure::catalog::BodyId;
use crate::run::measure::counting::{Built, Code};
use crate::system::text::{counted, one_line};
use crate::workspace::Workspace;

/// How many reasons are told.
const REASONS: usize = 8;

#[derive(Default)]
pub(super) struct Carried {
    /// They come first in the new index, in this order.
    pub(super) tests: Vec<IndexedTest>,
    /// From a test's number in the old index to that in the new.
    numbers: HashMap<u32, u32>,
}

impl Carried {
    /// Takes the tests that are carried out of `listings`, and says why the others run.
    pub(super) fn choose(
        impact: &mut Impact<'_>,
        code: &Code<'_>,
        listings: &mut [Listing<'_>],
        built: &Built<'_>,
    ) -> Self {
        let index = impact.index;
        // A function's regions must be found again exactly, or its counts would mean something else.
        for (key, successors) in successors(impact, code, built.session.workspace) {
            let file = &index.files[key];
            let is_lost = |body: &Body| {
                file.bodies
                    .binary_search_by(|other| other.shape().cmp(&body.shape()))
                    .ok()
                    .and_then(|at| successors[at])
                    .is_none()
            };
            impact.mark_entering(file, is_lost, |body| {
                format!("{} is compiled differently, in {key}", body.name)
            });
        }
        let recorded: HashMap<_, _> = (0..)
            .zip(&index.tests)
            .map(|(number, test)| (&test.id, number))
            .collect();
        let (mut carried, mut reasons, total) = (
            Self::default(),
            BTreeMap::<&str, usize>::new(),
            listed(listings).count(),
        );
        for listing in listings {
            let suite = listing.suite;
            listing.retain(|test| {
                let number: Option<u32> = recorded.get(&TestId::new(suite, test)).copied();
                let reason = number.map_or(Some("they are new"), |number| {
                    impact.reasons[number as usize].as_deref()
                });
                match (reason, number) {
                    (None, Some(number)) => {
                        carried.numbers.insert(number, carried.tests.len() as u32);
                        carried.tests.push(index.tests[number as usize].clone());
                    }
                    _ => *reasons.entry(reason.unwrap_or_default()).or_default() += 1,
                }
                reason.is_some()
            });
        }
        let mut reasons = Vec::from_iter(reasons);
        reasons.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let told: String = reasons
            .iter()
            .take(REASONS)
            .map(|(reason, count)| format!("\n  {count}, because {}", one_line(reason)))
            .collect();
        let more = if reasons.len() > REASONS {
            "\n  and others"
        } else {
            ""
        };
        built.session.host.note(&format!(
            "running {} of {}{told}{more}",
            total - carried.tests.len(),
            counted(total, "test")
        ));
        carried
    }

    /// Adds their counts to the code's, and to the new index.
    pub(super) fn add(
        &self,
        impact: &Impact<'_>,
        code: &mut Code<'_>,
        record: &mut Record,
        workspace: &Workspace,
    ) {
        if self.tests.is_empty() {
            return;
        }
        for (key, successors) in successors(impact, code, workspace) {
            impact.index.files[key].visit_hits(|hit, _| {
                let Some((&test, (file, body))) = self
                    .numbers
                    .get(&hit.test)
                    .zip(successors[hit.body as usize])
                else {
                    return;
                };
                code.bodies.files[file as usize].1[body as usize].add(&hit.counts);
                Hit {
                    test,
                    body,
                    counts: hit.counts,
                }
                .append_to(&mut record.hits[file as usize]);
            });
        }
    }
}

/// For each body of each old file, the one that it has become.
fn successors<'a>(
    impact: &Impact<'a>,
    code: &Code<'_>,
    workspace: &Workspace,
) -> Vec<(&'a str, Vec<Option<BodyId>>)> {
    let files: HashMap<_, _> = (0..)
        .zip(&code.bodies.files)
        .map(|(number, (path, bodies))| (workspace.relative(path), (number, bodies)))
        .collect();
    let each = impact.index.files.iter().map(|(key, file)| {
        let moved = |spans: &[_]| {
            spans
                .iter()
                .map(|&span| {
                    impact
                        .edits
                        .get(key.as_str())
                        .map_or(Some(span), |edit| edit.moved(span))
                })
                .collect::<Option<Vec<_>>>()
        };
        let successor = |body: &Body| {
            let ((number, bodies), regions, branches) = (
                files.get(key)?,
                moved(&body.regions)?,
                moved(&body.branches)?,
            );
            Some((
                *number,
                bodies
                    .binary_search_by(|other| other.shape().cmp(&(&regions, &branches)))
                    .ok()? as u32,
            ))
        };
        (key.as_str(), file.bodies.iter().map(successor).collect())
    });
    each.collect()
}
