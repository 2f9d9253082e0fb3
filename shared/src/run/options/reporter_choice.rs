//! The value of `--reporter NAME[=PATH]`.

use std::path::PathBuf;

use super::written::OptionValue;
use crate::harness::report::Format;

/// A reporter that the user asked for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReporterChoice {
    /// The format to write.
    pub format: Format,
    /// The file to write it to, if the user named one.
    pub path: Option<PathBuf>,
}

impl OptionValue for ReporterChoice {
    fn parse(text: &str) -> Result<Self, String> {
        let (name, path) = match text.split_once('=') {
            Some((_, "")) => return Err("expected a path after the `=`".to_owned()),
            Some((name, path)) => (name, Some(PathBuf::from(path))),
            None => (text, None),
        };
        let format = match name {
            "spec" => Format::Spec,
            "dot" => Format::Dot,
            "tap" => Format::Tap,
            "junit" => Format::Junit,
            "json" => Format::Json,
            _ => return Err("expected spec, dot, tap, junit or json".to_owned()),
        };
        Ok(Self { format, path })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reporter_is_a_name_and_perhaps_a_path() {
        let check = |text, format, path: Option<&str>| {
            let choice = ReporterChoice::parse(text).unwrap();
            assert_eq!(choice.format, format);
            assert_eq!(choice.path, path.map(PathBuf::from));
        };
        check("dot", Format::Dot, None);
        check("junit=out.xml", Format::Junit, Some("out.xml"));
        check("tap=a=b", Format::Tap, Some("a=b"));
    }

    #[test]
    fn an_error_says_what_was_expected() {
        let check = |text, expected| assert_eq!(ReporterChoice::parse(text).unwrap_err(), expected);
        check("json=", "expected a path after the `=`");
        check("brief", "expected spec, dot, tap, junit or json");
    }
}
