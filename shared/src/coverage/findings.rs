//! Works out what a report made of a file or a line.

use super::explanation::{Absence, FileFinding, LineFinding};
use super::file_report::FileReport;
use super::file_rule::FileRule;
use super::report::Report;
use super::report_options::ReportOptions;
use super::settings::Settings;
use super::unmeasured::{Gap, UnmeasuredFile};
use crate::source::{Exclusions, Source};

impl Report<'_> {
    /// What became of a file, if the run knows it.
    pub(crate) fn file_finding(&self, key: &str) -> Option<FileFinding> {
        if let Some(file) = self.file(key) {
            return Some(FileFinding::Counts {
                package: file.package.map(str::to_owned),
                lines: file.totals().lines,
            });
        }
        if let Some(rule) = self.left_out.get(key) {
            return Some(FileFinding::LeftOut(rule.clone()));
        }
        let reason = self.unmeasured_file(key)?.gaps().first()?.reason.clone();
        Some(FileFinding::Absent(Absence::Unmeasured(reason)))
    }

    /// What became of a line. It is `None` if the file was left out before its lines were read.
    pub(crate) fn line_finding(
        &self,
        key: &str,
        line: u32,
        settings: &Settings,
        options: &ReportOptions,
    ) -> Option<LineFinding> {
        let reported = self.file(key);
        if reported.is_none_or(|file| file.count(line).is_none())
            && let Some(reason) = self.unmeasured_file(key).and_then(|it| it.reason_at(line))
        {
            return Some(LineFinding::Unmeasured(reason.clone()));
        }
        if reported.is_none() && self.left_out.get(key) != Some(&FileRule::AllLinesExcluded) {
            return None;
        }
        if let Some(file) = reported
            && let Some(count) = file.count(line)
        {
            let function = function_at(file, line);
            return Some(LineFinding::Counts { count, function });
        }

        let file = self.run.files.get(key)?;
        let Some(source) = file.tokens(key) else {
            return Some(LineFinding::NoCounter);
        };
        let last = source.text.lines().count();
        if line as usize > last {
            return Some(LineFinding::PastEnd { last });
        }
        let package = file.package.as_deref();
        if !options.raw
            && let Some(cause) = Exclusions::cause(&source, settings.excluded_macros(package), line)
        {
            return Some(LineFinding::Excluded(cause));
        }
        if options.ignores_braces(settings, package) && is_closing_line(&source, line) {
            return Some(LineFinding::ClosingBrackets);
        }
        if source.has_code_on(line) {
            return Some(LineFinding::NoCounter);
        }
        Some(LineFinding::NoCode)
    }

    /// Says what was not measured, of a file or of one line, beyond what the findings say.
    pub(crate) fn gaps_in(&self, key: &str, line: Option<u32>) -> Vec<String> {
        let Some(file) = self.unmeasured_file(key) else {
            return Vec::new();
        };
        let Some(line) = line else {
            let gaps = file.gaps();
            let is_said =
                gaps.len() == 1 && self.file(key).is_none() && !self.left_out.contains_key(key);
            return gaps
                .iter()
                .filter(|_| !is_said)
                .map(Gap::sentence)
                .collect();
        };
        // The region of the code around a statement can give a count to a line that was not compiled.
        let has_count = self
            .file(key)
            .is_some_and(|file| file.count(line).is_some());
        let reason = file.reason_at(line).filter(|_| has_count);
        Vec::from_iter(reason.map(|reason| format!("code on that line was not measured: {reason}")))
    }

    fn unmeasured_file(&self, key: &str) -> Option<&UnmeasuredFile<'_>> {
        self.unmeasured.iter().find(|file| file.key == key)
    }

    fn file(&self, key: &str) -> Option<&FileReport<'_>> {
        self.files.iter().find(|file| file.key == key)
    }
}

fn is_closing_line(source: &Source<'_>, line: u32) -> bool {
    let mut exclusions = Exclusions::default();
    exclusions.add_closing_lines(source);
    exclusions.has_line(line)
}

/// The name of the function that has code on a line. Of several, this is the one that starts first.
fn function_at(file: &FileReport<'_>, line: u32) -> Option<String> {
    let function = file.functions.iter().find(|function| {
        let mut spans = function.regions.keys();
        function.line == line || spans.any(|span| span.lines().contains(&line))
    })?;
    Some(function.name.clone())
}
