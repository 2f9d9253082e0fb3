//! The unmeasured code of a report: what is left of a run's survey after the user's exclusions.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::file_report::FileReport;
use super::run::Run;
use super::survey::{Obstacle, Reason, SurveyedFile, UnmeasuredPart};
use crate::source::{Exclusions, FeatureChange, Source};
use crate::system::text::{counted, one_line};

/// The most ranges of lines that one message names.
const NAMED_RANGES: usize = 8;

/// A file of a report with code that was not measured.
pub(crate) struct UnmeasuredFile<'a> {
    /// The path in the repository.
    pub(crate) key: &'a str,
    /// The path as it is shown.
    pub(crate) path: String,
    pub(crate) package: &'a str,
    pub(crate) source: &'a str,
    parts: Vec<UnmeasuredPart>,
    /// With `--diff`, the lines that changed, whether or not they hold code.
    pub(crate) changed: BTreeSet<u32>,
}

/// The lines of one file that were not measured for one reason.
pub(crate) struct Gap<'a> {
    pub(crate) file: &'a UnmeasuredFile<'a>,
    pub(crate) reason: &'a Reason,
    pub(crate) ranges: Vec<RangeInclusive<u32>>,
    /// How many lines in the ranges hold code.
    pub(crate) lines: usize,
}

impl<'a> UnmeasuredFile<'a> {
    /// Leaves out the calls of `macros`, and returns `None` if nothing is left.
    pub(super) fn new(
        run: &'a Run,
        key: &'a str,
        surveyed: &'a SurveyedFile,
        macros: &[String],
    ) -> Option<Self> {
        let counted = run.files.get(key);
        let source = counted.and_then(|file| file.source.as_deref());
        let source = source.or(surveyed.source.as_deref()).unwrap_or_default();
        let mut parts = surveyed.parts.clone();

        // An lcov file or an old run has no survey, so only its counts say what it measured.
        if run.provenance.has_gaps
            && let Some(file) = counted
        {
            let regions = file.bodies.iter().flat_map(|body| &body.regions);
            let mut measured: BTreeSet<u32> = regions.map(|span| span.start.line).collect();
            measured.extend(file.imported.lines.keys());
            parts.retain(|part| !part.lines.iter().any(|line| measured.contains(line)));
        }
        if macros.iter().any(|name| may_call(source, name))
            && let Ok(exclusions) = Exclusions::find(&Source::parse(source), macros)
        {
            for part in &mut parts {
                part.lines.retain(|&line| !exclusions.has_line(line));
            }
        }
        parts.retain(|part| !part.lines.is_empty());
        (!parts.is_empty()).then(|| Self {
            key,
            path: key.to_owned(),
            package: &surveyed.package,
            source,
            parts,
            changed: BTreeSet::new(),
        })
    }

    /// Whether the compiler never read the file.
    pub(super) fn was_never_compiled(&self) -> bool {
        let mut parts = self.parts.iter();
        parts.all(|part| part.reason.obstacle.is_of_whole_file())
    }

    /// Why a line was not measured, if it was not.
    pub(crate) fn reason_at(&self, line: u32) -> Option<&Reason> {
        let part = self.parts.iter().find(|part| part.lines.contains(&line))?;
        Some(&part.reason)
    }

    /// All that was not measured.
    pub(crate) fn gaps(&self) -> Vec<Gap<'_>> {
        self.gaps_among(|_| true)
    }

    /// What changed and was not measured.
    pub(crate) fn changed_gaps(&self) -> Vec<Gap<'_>> {
        self.gaps_among(|line| self.changed.contains(&line))
    }

    /// Groups the wanted lines by their reasons, in the order of the text.
    fn gaps_among(&self, is_wanted: impl Fn(u32) -> bool) -> Vec<Gap<'_>> {
        let mut by_line = BTreeMap::new();
        for (index, part) in self.parts.iter().enumerate() {
            by_line.extend(part.lines.iter().map(|&line| (line, index)));
        }
        let mut gaps: Vec<Gap<'_>> = Vec::new();
        // The part that the line before was in, if that was wanted.
        let mut open_part = None;
        for (line, index) in by_line {
            if !is_wanted(line) {
                open_part = None;
                continue;
            }
            let reason = &self.parts[index].reason;
            let known = gaps.iter().position(|gap| gap.reason == reason);
            let position = known.unwrap_or(gaps.len());
            if known.is_none() {
                gaps.push(Gap {
                    file: self,
                    reason,
                    ranges: Vec::new(),
                    lines: 0,
                });
            }
            gaps[position].add(line, open_part == Some(index));
            open_part = Some(index);
        }
        gaps
    }
}

/// Adds the bodies that have neither regions nor block counters. `files` stay in order.
pub(super) fn add_uncounted_bodies<'a>(files: &mut Vec<UnmeasuredFile<'a>>, of: &FileReport<'a>) {
    for body in &of.uncounted {
        let place = files.partition_point(|file| file.key < of.key);
        if files.get(place).is_none_or(|file| file.key != of.key) {
            let file = UnmeasuredFile {
                key: of.key,
                path: of.path.clone(),
                package: of.package.unwrap_or_default(),
                source: of.source.unwrap_or_default(),
                parts: Vec::new(),
                changed: BTreeSet::new(),
            };
            files.insert(place, file);
        }
        let file = &mut files[place];
        let mut lines = body.lines.clone();
        lines.retain(|&line| file.reason_at(line).is_none());
        let reason = Reason {
            obstacle: Obstacle::WrappedBody,
            features: FeatureChange::default(),
        };
        file.parts.push(UnmeasuredPart { lines, reason });
    }
}

/// Whether a text has the name of a macro from the settings, which may have a path and a `!`.
fn may_call(text: &str, setting: &str) -> bool {
    let name = setting.trim_end_matches('!').rsplit("::").next();
    text.contains(name.unwrap_or_default())
}

impl Gap<'_> {
    /// Adds a line after all others. A range goes on over the comments and brackets of one part.
    fn add(&mut self, line: u32, continues_part: bool) {
        self.lines += 1;
        match self.ranges.last_mut() {
            Some(last) if continues_part || *last.end() == line - 1 => *last = *last.start()..=line,
            _ => self.ranges.push(line..=line),
        }
    }

    /// Says which lines were not measured, and why.
    pub(crate) fn sentence(&self) -> String {
        let reason = self.reason.to_string();
        format!(
            "{} was not measured: {}",
            self.place_with(usize::MAX),
            one_line(&reason)
        )
    }

    /// Shows the file and the first ranges, as in `src/a.rs:3, 7-9`.
    pub(crate) fn place(&self) -> String {
        self.place_with(NAMED_RANGES)
    }

    /// Shows the file and at most so many ranges.
    fn place_with(&self, most: usize) -> String {
        let mut ranges = Vec::new();
        for range in self.ranges.iter().take(most) {
            if range.start() == range.end() {
                ranges.push(range.start().to_string());
            } else {
                ranges.push(format!("{}-{}", range.start(), range.end()));
            }
        }
        let mut place = format!("{}:{}", one_line(&self.file.path), ranges.join(", "));
        if self.ranges.len() > most {
            place += &format!(" +{} more", self.ranges.len() - most);
        }
        place
    }
}

/// Says how much of these files was not measured.
pub(crate) fn unmeasured_totals(files: &[UnmeasuredFile<'_>]) -> String {
    let parts = files.iter().flat_map(|file| &file.parts);
    let lines = counted(parts.map(|part| part.lines.len()).sum(), "line");
    let totals = format!("{lines} of code in {}", counted(files.len(), "file"));
    match files.iter().filter(|it| it.was_never_compiled()).count() {
        0 => totals,
        whole => format!("{totals} ({whole} never compiled)"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::Obstacle;
    use crate::coverage::testing::run_with_lines;

    fn surveyed(source: &str, parts: &[&[u32]]) -> SurveyedFile {
        let reason = Reason {
            obstacle: Obstacle::Undeclared,
            features: Default::default(),
        };
        let parts = parts.iter().map(|lines| UnmeasuredPart {
            lines: lines.to_vec(),
            reason: reason.clone(),
        });
        SurveyedFile {
            package: "a".to_owned(),
            source: Some(source.to_owned()),
            parts: parts.collect(),
        }
    }

    #[test]
    fn a_range_spans_the_comments_of_a_part_but_not_its_unchanged_code() {
        let run = Run::default();
        let surveyed = surveyed("", &[&[1, 3, 4, 6], &[9]]);
        let mut file = UnmeasuredFile::new(&run, "a.rs", &surveyed, &[]).unwrap();
        assert_eq!(file.gaps()[0].place(), "a.rs:1-6, 9");
        file.changed = [1, 2, 3, 6, 7].into();
        assert_eq!(file.changed_gaps()[0].place(), "a.rs:1-3, 6");
    }

    #[test]
    fn a_call_of_an_excluded_macro_is_left_out() {
        let run = Run::default();
        let surveyed = surveyed("trace!();", &[&[1]]);
        let macros = ["log::trace!".to_owned()];
        assert!(UnmeasuredFile::new(&run, "a.rs", &surveyed, &macros).is_none());
    }

    #[test]
    fn counts_from_an_lcov_file_clear_their_part() {
        let mut run = run_with_lines(&[("a.rs", &[0])]);
        run.provenance.has_gaps = true;
        let surveyed = surveyed("", &[&[1, 2], &[5]]);
        let file = UnmeasuredFile::new(&run, "a.rs", &surveyed, &[]).unwrap();
        assert_eq!(file.gaps()[0].place(), "a.rs:5");
    }
}
