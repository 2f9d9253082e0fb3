//! The markers that git leaves in a text where a merge had a conflict.

use std::ops::Range;

/// One of the two branches of a merge.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Ours,
    Theirs,
}

/// One conflict, as ranges of bytes.
pub(super) struct Hunk {
    /// From the first marker to the end of the last one's line.
    pub(super) whole: Range<usize>,
    ours: Range<usize>,
    theirs: Range<usize>,
}

/// How far a conflict has been read. Each number is an offset in the text.
#[derive(Clone, Copy)]
struct OpenHunk {
    start: usize,
    ours_start: usize,
    ours_end: Option<usize>,
    theirs_start: Option<usize>,
}

/// Finds the whole conflicts of a text, in the `merge` or `diff3` style.
pub(super) fn hunks(text: &str) -> Vec<Hunk> {
    let mut found = Vec::new();
    let mut open = None;
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        match (marker(line), &mut open) {
            (Some('<'), _) => {
                open = Some(OpenHunk {
                    start,
                    ours_start: end,
                    ours_end: None,
                    theirs_start: None,
                });
            }
            (Some('|'), Some(hunk)) => _ = hunk.ours_end.get_or_insert(start),
            (Some('='), Some(hunk)) => {
                hunk.ours_end.get_or_insert(start);
                hunk.theirs_start.get_or_insert(end);
            }
            (Some('>'), Some(hunk)) => {
                if let (Some(ours_end), Some(theirs_start)) = (hunk.ours_end, hunk.theirs_start) {
                    found.push(Hunk {
                        whole: hunk.start..end,
                        ours: hunk.ours_start..ours_end,
                        theirs: theirs_start..start,
                    });
                }
                open = None;
            }
            _ => {}
        }
    }
    found
}

/// The character that a line repeats seven times, if the line has the form of a marker.
fn marker(line: &str) -> Option<char> {
    let word = line.trim_end().split(' ').next()?;
    match word {
        "<<<<<<<" | "|||||||" | "=======" | ">>>>>>>" => word.chars().next(),
        _ => None,
    }
}

pub(super) fn has_conflict(text: &str) -> bool {
    text.contains("<<<<<<<") && !hunks(text).is_empty()
}

/// Indents the markers of a conflict like the text around them. Git starts them at the margin,
/// which would keep a literal from being dedented.
pub(super) fn indent_markers(text: &str) -> String {
    if !has_conflict(text) {
        return text.to_owned();
    }
    let is_text = |line: &&str| marker(line).is_none() && !line.trim().is_empty();
    let indents = text.lines().filter(is_text).map(|line| {
        let width = line.len() - line.trim_start_matches([' ', '\t']).len();
        &line[..width]
    });
    let indent = indents.min_by_key(|it| it.len()).unwrap_or_default();

    let mut indented = String::new();
    for line in text.split_inclusive('\n') {
        if marker(line).is_some() {
            indented += indent;
        }
        indented += line;
    }
    indented
}

/// Joins two values into one, with markers around the lines from their first to their last
/// difference. Equal values are in conflict as a whole.
pub(super) fn join_sides(ours: &str, theirs: &str) -> String {
    let (ours, theirs) = (Vec::from_iter(ours.lines()), Vec::from_iter(theirs.lines()));
    let (mut before, mut after) = (0, 0);
    if ours != theirs {
        before = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
        let from_the_end = ours[before..]
            .iter()
            .rev()
            .zip(theirs[before..].iter().rev());
        after = from_the_end.take_while(|(a, b)| a == b).count();
    }
    let parts = [
        &ours[..before],
        &["<<<<<<< ours"],
        &ours[before..ours.len() - after],
        &["======="],
        &theirs[before..theirs.len() - after],
        &[">>>>>>> theirs"],
        &ours[ours.len() - after..],
    ];
    parts.concat().join("\n")
}

/// The text with each of these conflicts replaced by one side.
pub(super) fn take_side(text: &str, hunks: &[Hunk], side: Side) -> String {
    let mut taken = String::new();
    let mut copied = 0;
    for hunk in hunks {
        taken += &text[copied..hunk.whole.start];
        taken += match side {
            Side::Ours => &text[hunk.ours.clone()],
            Side::Theirs => &text[hunk.theirs.clone()],
        };
        copied = hunk.whole.end;
    }
    taken + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, ours: &str, theirs: &str) {
        assert_eq!(take_side(text, &hunks(text), Side::Ours), ours);
        assert_eq!(take_side(text, &hunks(text), Side::Theirs), theirs);
    }

    #[test]
    fn the_base_of_a_diff3_conflict_is_on_neither_side() {
        let text = "a\n<<<<<<< x\nb\n||||||| base\nc\n=======\nd\n>>>>>>> y\ne";
        check(text, "a\nb\ne", "a\nd\ne");
    }

    #[test]
    fn a_side_may_be_empty_and_lines_may_end_as_on_windows() {
        check("<<<<<<< x\r\n=======\r\nd\r\n>>>>>>> y\r\n", "", "d\r\n");
    }

    #[test]
    fn joined_sides_have_markers_only_around_what_differs() {
        let joined = "a\n<<<<<<< ours\nb\n=======\n>>>>>>> theirs\nc";
        assert_eq!(join_sides("a\nb\nc", "a\nc"), joined);
        let equal = "<<<<<<< ours\na\n=======\na\n>>>>>>> theirs";
        assert_eq!(join_sides("a", "a"), equal);
    }

    #[test]
    fn some_of_the_markers_make_no_conflict() {
        assert!(!has_conflict("<<<<<<< x\na\n>>>>>>> y\n"));
        assert!(!has_conflict("Title\n=======\n"));
    }
}
