//! Reads the predicate of a `cfg`.

use std::fmt;

use super::tokens::Source;

/// No real predicate is nested this deeply, and a deeper one is not read.
const DEPTH_LIMIT: usize = 64;

/// One thing that a compilation sets or does not, such as `unix` or `feature = "a"`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CfgOption {
    pub(crate) name: String,
    pub(crate) value: Option<String>,
}

impl CfgOption {
    pub(crate) fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            value: None,
        }
    }

    pub(crate) fn feature(name: &str) -> Self {
        Self {
            name: "feature".to_owned(),
            value: Some(name.to_owned()),
        }
    }

    /// The feature that this option stands for, if it does for one.
    pub(super) fn as_feature(&self) -> Option<&str> {
        self.value.as_deref().filter(|_| self.name == "feature")
    }
}

/// What stands between the brackets of a `cfg`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Predicate {
    Option(CfgOption),
    Literal(bool),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
    Not(Box<Predicate>),
    /// A macro supplies it, or it is syntax that this release does not know.
    Unread,
}

impl Predicate {
    /// Reads the predicate that starts at a token.
    pub(super) fn at(source: &Source<'_>, start: usize) -> Self {
        Self::read(source, start, 0)
    }

    fn read(source: &Source<'_>, start: usize, depth: usize) -> Self {
        if depth > DEPTH_LIMIT || !source.is_word(start) {
            return Self::Unread;
        }
        let inner = |token| Self::read(source, token, depth + 1);
        let list = || source.arguments(start + 1).map(inner).collect();
        let name = source.identifier(start);
        match (source.at(start), source.at(start + 1)) {
            ("all", "(") => Self::All(list()),
            ("any", "(") => Self::Any(list()),
            ("not", "(") => Self::Not(Box::new(inner(start + 2))),
            (_, "(") => Self::Unread,
            ("true", _) => Self::Literal(true),
            ("false", _) => Self::Literal(false),
            (_, "=") if !source.has_operator(start + 1, "=>") => match source.string(start + 2) {
                Some(value) => Self::Option(CfgOption {
                    name: name.to_owned(),
                    value: Some(value),
                }),
                None => Self::Unread,
            },
            _ => Self::Option(CfgOption::named(name)),
        }
    }

    /// The predicate that holds where all of these do.
    pub(crate) fn all(mut parts: Vec<Self>) -> Self {
        parts.dedup();
        match <[Self; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) => Self::All(parts),
        }
    }

    /// The predicate that holds where this one does not.
    pub(super) fn negated(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |parts: &[Self]| Vec::from_iter(parts.iter().map(Self::to_string)).join(", ");
        match self {
            Self::Option(CfgOption { name, value }) => match value {
                Some(value) => write!(f, "{name} = {value:?}"),
                None => f.write_str(name),
            },
            Self::Literal(value) => write!(f, "{value}"),
            Self::All(parts) => write!(f, "all({})", list(parts)),
            Self::Any(parts) => write!(f, "any({})", list(parts)),
            Self::Not(inner) => write!(f, "not({inner})"),
            Self::Unread => f.write_str(".."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        Predicate::at(&Source::parse(text), 0).to_string()
    }

    #[test]
    fn a_predicate_is_shown_on_one_line() {
        let text = "all(\n unix,\n not(any(feature=\"a\", false)),\n)";
        assert_eq!(shown(text), "all(unix, not(any(feature = \"a\", false)))");
    }

    #[test]
    fn what_a_macro_supplies_is_not_read() {
        assert_eq!(
            shown("any($a, feature = $b, version(\"1\"))"),
            "any(.., .., ..)"
        );
    }

    #[test]
    fn reading_stops_at_a_depth() {
        let text = format!("{}a{}", "not(".repeat(10_000), ")".repeat(10_000));
        assert!(shown(&text).contains(".."));
    }
}
