//! Works out a [`Comparison`]: pairs the files of two reports, and follows their lines.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::comparison::{Comparison, FileComparison, LostLine};
use super::differences::{differences, no_longer_counted, not_followed};
use super::file_report::FileReport;
use super::line_record::{FileLine, LineRecord};
use super::matching::{Matching, has_words};
use super::report::Report;
use super::setup::Setup;
use super::varying::VaryingLines;

/// The baseline's side of a comparison.
pub(crate) struct Earlier<'a> {
    pub(crate) name: String,
    /// Its report, under today's exclusions.
    pub(crate) report: Report<'a>,
}

/// What is known today, besides the counts.
#[derive(Default)]
pub(crate) struct Knowledge {
    pub(crate) setup: Setup,
    pub(crate) varying: VaryingLines,
    /// The names of all tests. It is empty if they were not recorded.
    pub(crate) tests: BTreeSet<String>,
}

/// A line of one of today's files, and the number that it had in the baseline.
struct Loss {
    line: u32,
    old_line: u32,
}

/// A comparison that is being made. Files go by today's path, or by their last if they are gone.
struct Comparer<'a> {
    today: &'a Report<'a>,
    old_files: HashMap<&'a str, &'a FileReport<'a>>,
    files: BTreeMap<String, FileComparison>,
    /// The lost lines, by the file that they are in and the file that they were in.
    losses: BTreeMap<(String, String), Vec<Loss>>,
    /// For each file, how many lines ran in the baseline, are still there, and have no count now.
    uncounted: BTreeMap<String, usize>,
    /// The lines of the files whose text has changed.
    old_lines: LineRecord,
    new_lines: LineRecord,
}

impl Comparison {
    pub(crate) fn of(today: &Report<'_>, earlier: &Earlier<'_>, known: &Knowledge) -> Self {
        let before = &earlier.report;
        let mut files = Matching::new(&before.files, &today.files);
        files.pair_by(|file| file.key);
        files.pair_by_likeness(|file| {
            let lines = file.source.unwrap_or_default().lines();
            lines.map(str::trim).collect()
        });

        let mut comparer = Comparer::new(today);
        // Two runs can be followed function by function only if both know their functions' ends.
        let has_lcov = |report: &Report<'_>| {
            let mut files = report.run.files.values();
            files.any(|file| !file.imported.lines.is_empty())
        };
        let record = if has_lcov(before) || has_lcov(today) {
            LineRecord::add_whole_file
        } else {
            LineRecord::add_functions
        };
        for &(old, new) in &files.pairs {
            comparer.add_pair(old, new, record);
        }
        for &old in &files.old {
            comparer.old_files.insert(old.key, old);
            if old.source.is_some() {
                record(&mut comparer.old_lines, old, old.key);
            }
        }
        for &new in &files.new {
            comparer.file(new.key);
            record(&mut comparer.new_lines, new, new.key);
        }
        comparer.follow_edited_files();
        comparer.describe_losses(before, known);

        let mut comparison = Self {
            name: earlier.name.clone(),
            before: before.totals().lines,
            files: comparer.files,
            differences: differences(before.run, today.run, &known.setup),
            ..Self::default()
        };
        comparison.add_totals(before, &files.old);
        comparison.drop_unchanged_files(today);
        let unfollowed = not_followed(&comparison.files);
        let uncounted = no_longer_counted(&comparer.uncounted);
        comparison.differences.extend(unfollowed);
        comparison.differences.extend(uncounted);
        comparison
    }

    fn add_totals(&mut self, before: &Report<'_>, gone: &[&FileReport<'_>]) {
        for file in &before.files {
            if let Some(package) = file.package {
                let of_package = self.before_by_package.entry(package.to_owned());
                *of_package.or_default() += file.totals().lines;
            }
        }
        for file in gone {
            self.gone.insert(file.key.to_owned(), file.totals().lines);
        }
    }

    fn drop_unchanged_files(&mut self, today: &Report<'_>) {
        for file in &today.files {
            let is_unchanged = self.files.get(file.key).is_some_and(|compared| {
                compared.before == Some(file.totals().lines)
                    && compared.lost.is_empty()
                    && compared.gained.is_empty()
                    && compared.new_missed.is_empty()
                    && !compared.is_unfollowed
            });
            if is_unchanged {
                self.files.remove(file.key);
            }
        }
    }
}

impl<'a> Comparer<'a> {
    fn new(today: &'a Report<'a>) -> Self {
        Self {
            today,
            old_files: HashMap::new(),
            files: BTreeMap::new(),
            losses: BTreeMap::new(),
            uncounted: BTreeMap::new(),
            old_lines: LineRecord::empty(),
            new_lines: LineRecord::empty(),
        }
    }

    fn file(&mut self, key: &str) -> &mut FileComparison {
        self.files.entry(key.to_owned()).or_default()
    }

    fn lose(&mut self, key: &str, old_key: &str, loss: Loss) {
        let files = (key.to_owned(), old_key.to_owned());
        self.losses.entry(files).or_default().push(loss);
    }

    fn add_pair(
        &mut self,
        old: &'a FileReport<'a>,
        new: &FileReport<'a>,
        record: fn(&mut LineRecord, &FileReport<'_>, &str),
    ) {
        self.old_files.insert(new.key, old);
        let file = self.file(new.key);
        file.before = Some(old.totals().lines);
        file.old_key = (old.key != new.key).then(|| old.key.to_owned());
        match (old.source, new.source) {
            (Some(before), Some(now)) if before != now => {
                record(&mut self.old_lines, old, new.key);
                record(&mut self.new_lines, new, new.key);
            }
            (Some(_), Some(_)) => self.compare_by_number(old, new),
            _ => file.is_unfollowed = old.lines != new.lines,
        }
    }

    /// Compares a file whose text is as it was.
    fn compare_by_number(&mut self, old: &FileReport<'_>, new: &FileReport<'_>) {
        for &(line, count) in &old.lines {
            match (count, new.count(line)) {
                (1.., Some(0)) => {
                    let old_line = line;
                    self.lose(new.key, new.key, Loss { line, old_line });
                }
                (0, Some(1..)) => {
                    self.file(new.key).gained.insert(line);
                }
                (1.., None) => *self.uncounted.entry(new.key.to_owned()).or_default() += 1,
                _ => {}
            }
        }
    }

    fn follow_edited_files(&mut self) {
        let old_lines = std::mem::replace(&mut self.old_lines, LineRecord::empty());
        let new_lines = std::mem::replace(&mut self.new_lines, LineRecord::empty());
        let mut followed = new_lines.follow(&old_lines);
        for flipped in followed.flipped {
            let FileLine { file, line } = flipped.now;
            if !flipped.is_unedited {
                followed.added.push(flipped.now);
            } else if line.ran {
                self.file(file).gained.insert(line.number);
            } else {
                let loss = Loss {
                    line: line.number,
                    old_line: flipped.before.line.number,
                };
                self.lose(file, flipped.before.file, loss);
            }
        }
        for FileLine { file, line } in followed.added {
            if !line.ran {
                self.file(file).new_missed.insert(line.number);
            }
        }

        let mut removed: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for FileLine { file, line } in followed.removed {
            if line.ran && has_words(&line.text) {
                removed.entry(file).or_default().push(&line.text);
            }
        }
        for (key, texts) in removed {
            self.find_uncounted(key, &texts);
        }
    }

    /// Looks for lines that left the report among the lines of their file that have no count.
    fn find_uncounted(&mut self, key: &str, removed: &[&str]) {
        let run = self.today.run;
        let counted = run.files.get(key).map(|file| &file.source);
        let surveyed = run.provenance.unmeasured.files.get(key);
        let source = counted.or(surveyed.map(|file| &file.source));
        let (Some(Some(source)), Some(old)) = (source, self.old_files.get(key)) else {
            return;
        };
        let new = self.today.files.iter().find(|file| file.key == key);

        let mut newly_uncounted: HashMap<&str, isize> = HashMap::new();
        for (line, text) in (1..).zip(source.lines()) {
            if new.is_none_or(|file| file.count(line).is_none()) {
                *newly_uncounted.entry(text.trim()).or_default() += 1;
            }
        }
        for (line, text) in (1..).zip(old.source.unwrap_or_default().lines()) {
            if old.count(line).is_none() {
                *newly_uncounted.entry(text.trim()).or_default() -= 1;
            }
        }
        for &text in removed {
            if let Some(left @ 1..) = newly_uncounted.get_mut(text) {
                *left -= 1;
                *self.uncounted.entry(key.to_owned()).or_default() += 1;
            }
        }
    }

    /// Says of each lost line whether it varies, and which tests ran it.
    fn describe_losses(&mut self, before: &Report<'_>, known: &Knowledge) {
        let recorded = &before.run.provenance;
        let mut varying = known.varying.clone();
        varying.add(recorded.varying.clone());

        for ((key, old_key), losses) in std::mem::take(&mut self.losses) {
            let new = self.today.files.iter().find(|file| file.key == key);
            let (Some(new), Some(&old)) = (new, self.old_files.get(old_key.as_str())) else {
                continue;
            };
            let varying_now = varying.lines_in(new);
            let varying_before = varying.lines_in(old);
            for Loss { line, old_line } in losses {
                let lost = LostLine {
                    varies: varying_now.contains(&line) || varying_before.contains(&old_line),
                    tests: recorded.tests.describe(old.key, old_line, &known.tests),
                };
                self.file(&key).lost.insert(line, lost);
            }
        }
    }
}

#[cfg(test)]
mod tests;
