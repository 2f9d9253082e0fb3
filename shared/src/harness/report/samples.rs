//! Outcomes and runs for the tests of the formats.

use super::render::Render;
use crate::harness::event::Event;
use crate::harness::outcome::Outcome;
use crate::harness::status::{Status, Totals};

/// The outcome of a test in the binary `app`. An empty `reason` stands for none.
pub(super) fn outcome(name: &str, status: Status, reason: &str) -> Outcome {
    Outcome {
        status,
        reason: (!reason.is_empty()).then(|| reason.to_owned()),
        ..Outcome::passed("app", name)
    }
}

/// Renders the events of a run in which the binary `app` has these outcomes.
pub(super) fn render_run(mut renderer: impl Render, outcomes: &[Outcome]) -> String {
    let mut totals = Totals::default();
    let mut events = vec![Event::RunStarted {
        version: 1,
        settings: &serde_json::Value::Null,
        tests: outcomes.len(),
    }];
    for outcome in outcomes {
        totals.add(outcome.status);
        events.push(Event::TestFinished(outcome));
    }
    events.push(Event::SuiteFinished {
        binary: "app",
        totals: &totals,
    });
    events.push(Event::RunFinished {
        totals: &totals,
        not_run: 0,
        interrupted: false,
    });
    events
        .iter()
        .map(|event| renderer.render(event).unwrap())
        .collect()
}
