//! Counts and line numbers, made to fit where they are written.

use std::ops::RangeInclusive;

use crate::coverage::Ratio;

/// [`short_count`] abbreviates the counts from this one up.
pub(super) const FIRST_ABBREVIATED_COUNT: u64 = 100_000;

/// The suffix for each power of 1000.
const SUFFIXES: [&str; 7] = ["", "k", "M", "G", "T", "P", "E"];

/// Limits a count to 32 signed bits, because many readers hold it in those.
pub(super) fn capped(count: u64) -> u64 {
    count.min(i32::MAX as u64)
}

/// Shows a count in at most five characters.
pub(super) fn short_count(count: u64) -> String {
    if count < FIRST_ABBREVIATED_COUNT {
        return count.to_string();
    }
    let power = count.ilog10() / 3;
    let scaled = count as f64 / 1000f64.powi(power as i32);
    let suffix = SUFFIXES[power as usize];
    // There is room for a decimal only after two digits.
    if scaled < 99.9 {
        format!("{scaled:.1}{suffix}")
    } else {
        format!("{scaled:.0}{suffix}")
    }
}

/// Shows the percentage of all lines, or says that there is none.
pub(super) fn total_percent(lines: Ratio) -> String {
    if lines.total == 0 {
        return "nothing to measure".to_owned();
    }
    lines.to_string()
}

/// Shows the total of a report, as in `75.00% (3/4 lines)`.
pub(super) fn total_lines(lines: Ratio) -> String {
    format!("{} ({} lines)", total_percent(lines), lines.fraction())
}

/// Shows ranges of lines as `3, 7-9`.
///
/// It lists the first range and as many others as fit in `room`, and then says how many are left.
pub fn line_ranges(ranges: &[RangeInclusive<u32>], room: usize) -> String {
    const SEPARATOR: &str = ", ";
    let mut text = String::new();
    for (index, range) in ranges.iter().enumerate() {
        let next = line_range(range);
        if index > 0 {
            let left = ranges.len() - index;
            let more = format!(" +{left} more");
            // Unless this is the last range, there must still be room to say how many follow.
            let reserved = if left == 1 { 0 } else { more.len() };
            if text.len() + SEPARATOR.len() + next.len() + reserved > room {
                return text + &more;
            }
            text += SEPARATOR;
        }
        text += &next;
    }
    text
}

pub(super) fn line_range(range: &RangeInclusive<u32>) -> String {
    if range.start() == range.end() {
        range.start().to_string()
    } else {
        format!("{}-{}", range.start(), range.end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_ranges(room: usize, expected: &str) {
        let ranges = [1..=1, 3..=9, 20..=30, 40..=50];
        assert_eq!(line_ranges(&ranges, room), expected);
    }

    #[test]
    fn ranges_that_fit_are_all_listed() {
        check_ranges(21, "1, 3-9, 20-30, 40-50");
    }

    #[test]
    fn ranges_that_do_not_fit_are_counted() {
        check_ranges(15, "1, 3-9 +2 more");
    }

    #[test]
    fn the_first_range_is_always_listed() {
        check_ranges(0, "1 +3 more");
    }

    #[test]
    fn a_count_takes_at_most_five_characters() {
        assert_eq!(short_count(99_999), "99999");
        assert_eq!(short_count(100_000), "100k");
        assert_eq!(short_count(12_340_000), "12.3M");
        assert_eq!(short_count(u64::MAX), "18.4E");
    }
}
