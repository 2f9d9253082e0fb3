//! The text of a line, with its colours and with marks on what was missed.

use std::ops::Range;

use maud::{Markup, PreEscaped, Render, html};

use crate::emit::line_notes::{Miss, Note};
use crate::source::{Source, highlight};
use crate::system::text::printable;

/// How many columns the style sheet gives a tab.
const TAB_WIDTH: usize = 4;

/// The bytes of a token, and the CSS class that colours it.
type Colour = (Range<usize>, &'static str);

/// The bytes that a note is about.
struct Mark {
    bytes: Range<usize>,
    /// A condition that came out only one way did run, so it looks different.
    did_run: bool,
}

/// The text of a file.
pub(super) struct Code<'a> {
    source: Source<'a>,
    /// The coloured tokens, in order.
    colours: Vec<Colour>,
}

impl<'a> Code<'a> {
    pub(super) fn new(source: Source<'a>) -> Self {
        let colours = highlight(&source);
        Self { source, colours }
    }

    /// Renders a line in pieces, each of which has one colour and is marked or not.
    pub(super) fn line(&self, number: u32, notes: &[Note]) -> Markup {
        let line = self.bytes_of(number);
        let colours = overlapping(&self.colours, &line);
        let marks: Vec<_> = notes.iter().map(|note| self.mark(note, &line)).collect();
        let mut markup = String::new();
        for ends in self.cuts(&line, colours, &marks).windows(2) {
            let piece = ends[0]..ends[1];
            let class = overlapping(colours, &piece).first().map(|&(_, it)| it);
            let over_piece = marks.iter().filter(|it| it.bytes.contains(&piece.start));
            let did_run = over_piece.map(|mark| mark.did_run).min();
            let text = printable(&self.source.text[piece]);
            match (did_run, class) {
                (Some(false), _) => html!(mark class=[class] { (text) }).render_to(&mut markup),
                (Some(true), _) => html!(u class=[class] { (text) }).render_to(&mut markup),
                (None, Some(class)) => html!(span class=(class) { (text) }).render_to(&mut markup),
                (None, None) => text.render_to(&mut markup),
            }
        }
        PreEscaped(markup)
    }

    /// How many columns of a line are blank.
    pub(super) fn indent(&self, number: u32) -> usize {
        let text = &self.source.text[self.bytes_of(number)];
        let blanks = text.chars().take_while(|c| matches!(c, ' ' | '\t'));
        blanks.map(|c| if c == '\t' { TAB_WIDTH } else { 1 }).sum()
    }

    /// The bytes of a line, without its line feed.
    fn bytes_of(&self, line: u32) -> Range<usize> {
        let mut bytes = self.source.lines.bytes(line);
        if self.source.text[bytes.clone()].ends_with('\n') {
            bytes.end -= 1;
        }
        bytes
    }

    /// The part of a line that a note is about, without the space around it.
    fn mark(&self, note: &Note, line: &Range<usize>) -> Mark {
        let start = self.within(line, self.source.lines.offset(note.span.start));
        let end = self.within(line, self.source.lines.offset(note.span.end));
        let text = self.source.text.get(start..end).unwrap_or_default();
        let start = start + text.len() - text.trim_start().len();
        Mark {
            bytes: start..start + text.trim().len(),
            did_run: matches!(
                note.miss,
                Miss::NeverTrue | Miss::NeverFalse | Miss::NeverDecisive
            ),
        }
    }

    /// The offsets in a line where a piece starts or ends, in order.
    fn cuts(&self, line: &Range<usize>, colours: &[Colour], marks: &[Mark]) -> Vec<usize> {
        let coloured = colours.iter().map(|(range, _)| range);
        let mut cuts: Vec<_> = coloured
            .chain(marks.iter().map(|mark| &mark.bytes))
            .chain([line])
            .flat_map(|range| [range.start, range.end])
            .map(|at| self.within(line, at))
            .collect();
        cuts.sort_unstable();
        cuts.dedup();
        cuts
    }

    /// The nearest offset at which a line can be cut.
    fn within(&self, line: &Range<usize>, at: usize) -> usize {
        let at = at.clamp(line.start, line.end);
        self.source.text.floor_char_boundary(at)
    }
}

/// The colours that have a byte in common with `bytes`.
fn overlapping<'a>(colours: &'a [Colour], bytes: &Range<usize>) -> &'a [Colour] {
    let before = colours.partition_point(|(range, _)| range.end <= bytes.start);
    let rest = &colours[before..];
    let within = rest.partition_point(|(range, _)| range.start < bytes.end);
    &rest[..within]
}
