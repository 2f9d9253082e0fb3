//! The lines of one file, each with its count, its tests and words for what was missed.

use std::collections::{HashMap, HashSet};

use maud::{Markup, html};

use super::code::Code;
use super::layout::sentence;
use super::shown_file::ShownFile;
use super::test_table::TestTable;
use crate::coverage::{LostLine, Reason};
use crate::emit::function_gaps::gaps_of;
use crate::emit::line_notes::{LineNotes, Note};
use crate::emit::numbers::{FIRST_ABBREVIATED_COUNT, short_count};
use crate::emit::uncounted;
use crate::system::text::counted;

/// The browser lays out only the blocks of lines that are in view, which keeps a long file smooth.
const LINES_PER_BLOCK: usize = 100;

/// Renders every line of a file. Without its source, those are the lines that have a count.
pub(super) fn listing(file: &ShownFile<'_>, tests: &TestTable<'_>) -> Markup {
    let listing = Listing::new(file, tests);
    let numbers: Vec<u32> = match (file.source, file.counts) {
        (Some(text), _) => (1..=text.lines().count() as u32).collect(),
        (None, Some(counts)) => counts.lines.iter().map(|&(line, _)| line).collect(),
        (None, None) => Vec::new(),
    };
    html! {
        @for block in numbers.chunks(LINES_PER_BLOCK) {
            div.block style={ "--lines:" (block.len()) } {
                @for &number in block { (listing.line(number)) }
            }
        }
    }
}

struct Listing<'a> {
    file: &'a ShownFile<'a>,
    code: Code<'a>,
    tests: &'a TestTable<'a>,
    notes: Option<LineNotes<'a>>,
    /// The first line of each function that was never called.
    never_called: HashSet<u32>,
    /// The lines that were not measured. The first of each range has the reason.
    unmeasured: HashMap<u32, Option<&'a Reason>>,
    /// What is known of each run of lost lines, by its first line.
    losses: HashMap<u32, &'a LostLine>,
}

impl<'a> Listing<'a> {
    fn new(file: &'a ShownFile<'a>, tests: &'a TestTable<'a>) -> Self {
        let mut functions = file.counts.map(gaps_of).unwrap_or_default();
        functions.retain(|function| function.is_never_called);
        let mut unmeasured = HashMap::new();
        for gap in &file.unmeasured {
            for range in &gap.ranges {
                for line in range.clone() {
                    unmeasured.entry(line).or_default();
                }
                unmeasured.insert(*range.start(), Some(gap.reason));
            }
        }
        let lost_runs = file.lost_runs().into_iter();
        Self {
            file,
            code: Code::new(file.tokens()),
            tests,
            notes: file.counts.map(LineNotes::new),
            never_called: functions.iter().map(|function| function.line).collect(),
            unmeasured,
            losses: lost_runs
                .map(|run| (*run.lines.start(), run.loss))
                .collect(),
        }
    }

    fn line(&self, number: u32) -> Markup {
        let count = self.file.count(number);
        let notes = self.notes.as_ref().map_or(&[][..], |it| it.on(number));
        let mut remarks = self.missed_parts(number, notes);
        let state = match count {
            None => "",
            Some(0) => " miss",
            Some(_) if remarks.is_empty() => " hit",
            Some(_) => " part",
        };
        remarks.extend(self.other_remarks(number));
        let is_unmeasured = self.unmeasured.contains_key(&number);
        let exact_count = count.filter(|&count| count >= FIRST_ABBREVIATED_COUNT);
        html! {
            div id={ "L" (number) } class={
                "l" (state) (self.baseline_class(number))
                @if is_unmeasured { " off" }
                @if self.file.changed.contains(&number) { " new" }
            } {
                // The script makes tab stops of the current line's link and button.
                a href={ "#L" (number) } tabindex="-1" { (number) }
                i title=[exact_count] {
                    @if let Some(count) = count { (short_count(count)) }
                    @else if is_unmeasured { (uncounted::MARK) }
                }
                code { (self.code.line(number, notes)) }
                @if let Some(tests) = self.tests.of_line(number) {
                    button type="button" tabindex="-1" data-set=(tests.set) {
                        (counted(tests.count, "test"))
                    }
                }
                @if !remarks.is_empty() {
                    div.remarks style={ "--indent:" (self.code.indent(number)) } {
                        @for remark in remarks { (remark) }
                    }
                }
            }
        }
    }

    fn baseline_class(&self, line: u32) -> &'static str {
        let Some(compared) = self.file.compared else {
            return "";
        };
        match compared.lost.get(&line) {
            Some(loss) if loss.varies => " varies",
            Some(_) => " lost",
            None if compared.gained.contains(&line) => " gained",
            None if compared.new_missed.contains(&line) => " added",
            None => "",
        }
    }

    /// Says what was missed of a line that ran.
    fn missed_parts(&self, line: u32, notes: &[Note]) -> Vec<Markup> {
        let mut remarks = Vec::new();
        for note in notes {
            remarks.push(html! {
                small {
                    @if note.quote.is_empty() { "a condition" } @else { code { (note.quote) } }
                    " " (sentence(note.miss.words()))
                }
            });
        }
        if let Some(notes) = &self.notes
            && let Some(words) = notes.unplaced_branches(line)
        {
            remarks.push(html! { small { (words) } });
        }
        remarks
    }

    fn other_remarks(&self, line: u32) -> Vec<Markup> {
        let mut remarks = Vec::new();
        if self.never_called.contains(&line) {
            remarks.push(html! { small { "never called" } });
        }
        if let Some(loss) = self.losses.get(&line) {
            remarks.push(html! {
                small {
                    @if loss.varies { "known to vary" } @else { b { "lost" } }
                    @if let Some(tests) = &loss.tests { ": was run by " (sentence(tests)) }
                    @else { ": ran in the baseline" }
                }
            });
        }
        if let Some(Some(reason)) = self.unmeasured.get(&line) {
            remarks.push(html! { small.dim { "not measured: " (sentence(&reason.to_string())) } });
        }
        remarks
    }
}
