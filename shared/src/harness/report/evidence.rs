//! The details of an outcome that every format shows for a test that did not pass.

use crate::harness::outcome::Outcome;

/// One labelled piece of text about a test.
pub(super) struct Detail {
    pub(super) label: &'static str,
    pub(super) text: String,
}

impl Detail {
    pub(super) fn new(label: &'static str, text: impl Into<String>) -> Self {
        Self {
            label,
            text: text.into(),
        }
    }
}

/// Everything that helps to find the cause, other than the reason and the output.
pub(super) fn evidence(outcome: &Outcome) -> Vec<Detail> {
    let mut other_violations = outcome.violations.clone();
    other_violations.retain(|violation| Some(violation) != outcome.reason.as_ref());

    let mut details = vec![
        Detail::new("also", other_violations.join("\n")),
        Detail::new("stacks", outcome.stacks.join("\n")),
    ];
    if let Some(effects) = &outcome.effects {
        details.push(Detail::new("effects", effects.join("\n")));
    }
    if let Some(path) = &outcome.output_file {
        details.push(Detail::new("output file", path.display().to_string()));
    }
    if let Some(path) = &outcome.tmpdir {
        details.push(Detail::new("tmpdir", path.display().to_string()));
    }
    if let Some(line) = &outcome.rerun {
        details.push(Detail::new("rerun", line));
    }
    details.retain(|detail| !detail.text.is_empty());
    details
}
