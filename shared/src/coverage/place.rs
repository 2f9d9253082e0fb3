//! A file or a line that the user asks about.

use std::path::PathBuf;
use std::str::FromStr;

/// A source file, or one line of it. It parses from `FILE`, `FILE:LINE` or `FILE:LINE:COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The path, from the current folder or from the top of the repository.
    pub path: PathBuf,
    /// The line, counted from 1.
    pub line: Option<u32>,
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut path = text;
        let mut line = None;
        // If there are two numbers, the last is a column.
        for _ in 0..2 {
            if let Some((rest, number)) = path.rsplit_once(':')
                && let Ok(number) = number.parse()
            {
                path = rest;
                line = Some(number);
            }
        }
        if line == Some(0) {
            return Err("lines are counted from 1");
        }
        let path = path.into();
        Ok(Self { path, line })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, path: &str, line: Option<u32>) {
        let path = path.into();
        assert_eq!(text.parse(), Ok(Place { path, line }));
    }

    #[test]
    fn the_line_and_the_column_are_optional() {
        check(r"C:\a b.rs", r"C:\a b.rs", None);
        check("a.rs:12", "a.rs", Some(12));
        check("a.rs:12:5", "a.rs", Some(12));
    }

    #[test]
    fn there_is_no_line_zero() {
        assert!("a.rs:0".parse::<Place>().is_err());
    }
}
