//! The warnings about the files that a report leaves out.

use std::collections::BTreeMap;

use super::file_rule::FileRule;
use super::report::Report;
use super::unmeasured::unmeasured_totals;
use crate::system::Host;
use crate::system::text::{counted, one_line};

impl Report<'_> {
    /// Warns of each file that is missing by accident, and says why if the report is empty.
    pub(super) fn warn_of_left_out(&self, host: &dyn Host) {
        for (path, rule) in &self.left_out {
            if rule.is_doubt() {
                host.warn(&format!("{} is not counted: it was {rule}", one_line(path)));
            }
        }
        if self.files.is_empty() {
            host.warn(&format!("nothing to measure: {}", self.why_empty()));
        }
    }

    /// Says how much was not measured, and warns of each change to such code.
    pub(crate) fn tell_of_unmeasured(&self, host: &dyn Host) {
        if !self.unmeasured.is_empty() && !self.lists_unmeasured {
            let totals = unmeasured_totals(&self.unmeasured);
            host.note(&format!("not measured: {totals}; --unmeasured lists them"));
        }
        for gap in self.changed_gaps() {
            let reason = one_line(&gap.reason.to_string()).into_owned();
            host.warn(&format!(
                "{} changed and was not measured: {reason}",
                gap.place()
            ));
        }
    }

    fn why_empty(&self) -> String {
        if self.left_out.is_empty() && self.run.provenance.has_gaps {
            return "the files that were read hold no counts".to_owned();
        }
        if self.left_out.is_empty() {
            return "no function was compiled into a measured binary".to_owned();
        }
        let mut paths_by_rule: BTreeMap<&FileRule, Vec<&str>> = BTreeMap::new();
        for (path, rule) in &self.left_out {
            paths_by_rule.entry(rule).or_default().push(path);
        }
        let mut text = "every file was left out".to_owned();
        for (rule, paths) in paths_by_rule {
            let files = match paths.len() - 1 {
                0 => paths[0].to_owned(),
                others => format!("{} and {}", paths[0], counted(others, "other file")),
            };
            text += "\n  ";
            text += &one_line(&format!("{files}: {rule}"));
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::Run;
    use crate::coverage::testing::full_report;

    #[test]
    fn an_empty_report_names_each_rule_once() {
        let run = Run::default();
        let mut report = full_report(&run);
        report.left_out = [
            ("build.rs", FileRule::BuildScript),
            ("tests/a.rs", FileRule::TestsFolder),
            ("tests/b.rs", FileRule::TestsFolder),
        ]
        .into();
        let expected = [
            "every file was left out",
            "  tests/a.rs and 1 other file: in a package's `tests` folder",
            "  build.rs: a build script",
        ];
        assert_eq!(report.why_empty(), expected.join("\n"));
    }
}
