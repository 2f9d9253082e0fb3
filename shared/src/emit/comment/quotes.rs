//! Quotes the lines that did not run, each under a link to its place.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::fitting::{Item, shortened};
use crate::coverage::{FileComparison, FileReport, Links, LostLine};
use crate::emit::markdown_text::{escape, escape_reason, fence_around};
use crate::system::text::{counted, printable};

/// The most lines of one place that are quoted.
const QUOTED_LINES: usize = 20;

/// The most bytes of one line, or of the names of its tests, that are shown.
const TEXT_LIMIT: usize = 300;

/// Lines that are at most this far apart are one place, and so are those with no code between.
const NEAR: u32 = 3;

/// Quotes the lost lines of a file. Those of one place have the same story.
pub(super) fn of_lost(
    file: &FileReport<'_>,
    compared: &FileComparison,
    links: &Links,
) -> Vec<Item> {
    let lines = Vec::from_iter(compared.lost.keys().copied());
    let is_one_place =
        |a: &u32, b: &u32| are_near(file, *a, *b) && compared.lost[a] == compared.lost[b];
    let texts = texts_of(file);
    let mut items = Vec::new();
    for place in lines.chunk_by(is_one_place) {
        let story = story(&compared.lost[&place[0]]);
        items.push(quote(file, &texts, place, &story, links));
    }
    items
}

pub(super) fn of_missed(file: &FileReport<'_>, lines: &BTreeSet<u32>, links: &Links) -> Vec<Item> {
    let lines = Vec::from_iter(lines.iter().copied());
    let texts = texts_of(file);
    let places = lines.chunk_by(|&a, &b| are_near(file, a, b));
    let quotes = places.map(|place| quote(file, &texts, place, "", links));
    quotes.collect()
}

fn are_near(file: &FileReport<'_>, first: u32, second: u32) -> bool {
    second - first <= NEAR || (first + 1..second).all(|line| file.count(line).is_none())
}

fn texts_of<'a>(file: &FileReport<'a>) -> Vec<&'a str> {
    file.source.unwrap_or_default().lines().collect()
}

fn story(lost: &LostLine) -> String {
    let mut story = String::new();
    if let Some(tests) = &lost.tests {
        let tests = escape_reason(&shortened(tests, TEXT_LIMIT));
        story += &format!(" was run by {tests}");
    }
    if lost.varies {
        story += " (varies between runs, and fails no gate)";
    }
    story
}

/// `lines` are in order, and there is at least one.
fn quote(file: &FileReport<'_>, texts: &[&str], lines: &[u32], story: &str, links: &Links) -> Item {
    let (first, last) = (lines[0], lines[lines.len() - 1]);
    let (label, anchor) = if first == last {
        (format!("{first}"), format!("L{first}"))
    } else {
        (format!("{first}-{last}"), format!("L{first}-L{last}"))
    };
    let path = escape(&file.path);
    let address = address(file.key, links);

    let mut code = String::new();
    for &number in lines.iter().take(QUOTED_LINES) {
        let text = texts.get(number.saturating_sub(1) as usize);
        let text = shortened(text.copied().unwrap_or_default(), TEXT_LIMIT);
        code += &format!("{number:>5} | {}\n", printable(&text));
    }
    if let left @ 1.. = lines.len().saturating_sub(QUOTED_LINES) {
        code += &format!("      … {} cut\n", counted(left, "more line"));
    }
    let fence = fence_around(&code);
    Item {
        text: format!(
            "[{path}:{label}]({address}#{anchor}){story}\n\n{fence}rust\n{code}{fence}\n\n"
        ),
        amount: lines.len(),
    }
}

/// Where a file is hosted, or else its path from the root of the repository.
fn address(key: &str, links: &Links) -> String {
    match &links.base {
        Some(base) if !links.uncommitted.contains(key) => {
            percent_encoded(base, b":%") + &percent_encoded(key, b"")
        }
        _ => percent_encoded(key, b""),
    }
}

/// Leaves only letters, digits, the punctuation of plain paths and the bytes in `kept`.
fn percent_encoded(text: &str, kept: &[u8]) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._".contains(&byte) || kept.contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            _ = write!(encoded, "%{byte:02X}");
        }
    }
    encoded
}
