//! The bands by which formats choose the colour of a figure.

use crate::coverage::{Ratio, Watermarks};

/// How good a figure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grade {
    /// There is nothing to count.
    Empty,
    Poor,
    Fair,
    Good,
}

impl Grade {
    pub(super) fn of(ratio: Ratio) -> Self {
        Self::between(ratio, Watermarks::default())
    }

    pub(super) fn between(ratio: Ratio, watermarks: Watermarks) -> Self {
        if ratio.total == 0 {
            Self::Empty
        } else if ratio.short_of(watermarks.high) == 0 {
            Self::Good
        } else if ratio.short_of(watermarks.low) == 0 {
            Self::Fair
        } else {
            Self::Poor
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(covered: u64, total: u64, expected: Grade) {
        assert_eq!(Grade::of(Ratio { covered, total }), expected);
    }

    #[test]
    fn a_grade_starts_exactly_at_its_percentage() {
        check(499, 1000, Grade::Poor);
        check(500, 1000, Grade::Fair);
        check(799, 1000, Grade::Fair);
        check(800, 1000, Grade::Good);
    }

    #[test]
    fn nothing_to_count_is_not_poor() {
        check(0, 0, Grade::Empty);
    }
}
