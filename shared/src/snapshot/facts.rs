//! Lists what a diff or the review says about a snapshot besides its value.

use super::model::Snapshot;

/// One thing to know about a snapshot.
#[non_exhaustive]
pub struct Fact {
    /// What kind of thing it is, such as `info`.
    pub name: &'static str,
    /// The user's own text, which may have several lines and control characters.
    pub text: String,
    /// Whether it speaks against accepting.
    pub is_warning: bool,
}

impl Snapshot {
    /// Lists what to know besides the value, the most important first. At most `most_causes` of
    /// them come from [`why`](Self::why).
    pub fn facts(&self, most_causes: usize) -> Vec<Fact> {
        let context = &self.context;
        let mut facts = Vec::new();
        let mut add = |name, text: Option<&String>, is_warning| {
            facts.extend(text.cloned().map(|text| Fact {
                name,
                text,
                is_warning,
            }));
        };
        add("cannot be accepted", self.obstacle.as_ref(), true);
        add("failed", context.failure.as_ref(), true);
        let origin = self.moved_from.as_ref();
        add("moved from", origin.map(|origin| &origin.label), false);
        let conflict = self.conflict_note().map(str::to_owned);
        add("merge conflict", conflict.as_ref(), false);
        for change in &context.header_changes {
            add("header", Some(change), false);
        }
        for cause in &self.why(most_causes) {
            add("why", Some(cause), false);
        }
        add("input_file", context.input_name.as_ref(), false);
        if self.description != context.input_name {
            add("description", self.description.as_ref(), false);
        }
        add("info", context.info.as_ref(), false);
        facts
    }
}
