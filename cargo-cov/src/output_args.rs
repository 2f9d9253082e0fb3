//! The flags that choose the output formats, and how they become a plan.
//!
//! A new format needs a field in [`OutputArgs`] and a line in [`OutputArgs::requests`].

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow, bail};
use clap::Args;
use covsnap::emit::Format;
use covsnap_cli::means_stdout;

use crate::outputs::{Content, Output, Outputs};

/// The output flags. A format's field is `Some(None)` when its flag was given with no path.
#[derive(Args, Clone)]
#[command(next_help_heading = "Outputs (any number; each takes =PATH, where - is stdout)")]
pub(crate) struct OutputArgs {
    /// lcov
    #[arg(long, value_name = "PATH", require_equals = true)]
    lcov: Option<Option<PathBuf>>,
    /// JSON in the schema of llvm-cov export
    #[arg(long, value_name = "PATH", require_equals = true)]
    json: Option<Option<PathBuf>>,
    /// Source annotated with counts
    #[arg(long, value_name = "PATH", require_equals = true)]
    text: Option<Option<PathBuf>>,
    /// Cobertura XML
    #[arg(long, value_name = "PATH", require_equals = true)]
    cobertura: Option<Option<PathBuf>>,
    /// Codecov's JSON
    #[arg(long, value_name = "PATH", require_equals = true)]
    codecov: Option<Option<PathBuf>>,
    /// A summary in Markdown
    #[arg(long, value_name = "PATH", require_equals = true)]
    markdown: Option<Option<PathBuf>>,
    /// An SVG badge, or shields.io endpoint JSON for a .json path
    #[arg(long, value_name = "PATH", require_equals = true)]
    badge: Option<Option<PathBuf>>,
    /// A report for the browser [default: target/cov/html]
    #[arg(long, value_name = "DIR", require_equals = true)]
    html: Option<Option<PathBuf>>,
    /// The whole run, for `report` to merge
    #[arg(long, value_name = "PATH", require_equals = true)]
    save: Option<Option<PathBuf>>,
    /// Where the format with no path of its own goes [default: stdout]
    #[arg(long, value_name = "PATH")]
    output_path: Option<PathBuf>,
    /// Where the HTML goes. Without HTML, --text writes a file for each source file in DIR/text
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Write the HTML and open it in the browser
    #[arg(long)]
    pub(crate) open: bool,
    /// Keep only each file's totals in lcov and JSON
    #[arg(long)]
    summary_only: bool,
    /// List every missed line in the table, however wide it gets
    #[arg(long)]
    pub(crate) show_missing_lines: bool,
}

/// A format flag that the user gave.
struct Request<'a> {
    /// The flag's name, without the dashes.
    flag: &'static str,
    content: Content,
    /// The path that followed `=`, if there was one.
    path: Option<&'a Path>,
}

impl OutputArgs {
    /// Decides where each output goes, and refuses flags that contradict each other.
    pub(crate) fn plan(&self, target_dir: &Path) -> Result<Outputs> {
        let table_path = match self.flags_without_path()[..] {
            [] => file_of(self.output_path.as_deref()),
            [_] => None,
            [first, second, ..] => return Err(same_place(first, second)),
        };

        let mut files = Vec::new();
        let mut used_paths: HashSet<_> = table_path.into_iter().collect();
        let mut flag_on_stdout = None;
        for request in self.requests() {
            let path = file_of(request.path.or(self.output_path.as_deref()));
            if let Some(path) = path {
                if !used_paths.insert(path) {
                    bail!("two formats would be written to {}", path.display());
                }
            } else if let Some(earlier) = flag_on_stdout.replace(request.flag) {
                return Err(same_place(earlier, request.flag));
            }
            files.push(Output {
                content: request.content,
                path: path.map(Path::to_owned),
            });
        }

        let html = self.html_folder(target_dir);
        if self.output_dir.is_some() && html.is_none() && self.text_folder().is_none() {
            bail!(
                "--output-dir is for --html and --text\n  help: other formats take a path, as in --lcov=PATH"
            );
        }
        if html.as_deref().is_some_and(means_stdout) {
            bail!(
                "the HTML report is a folder, so it cannot go to stdout\n  help: name a folder, as in --html=DIR"
            );
        }
        Ok(Outputs {
            files,
            html,
            text_folder: self.text_folder(),
            table_path: table_path.map(Path::to_owned),
        })
    }

    /// Catches `--lcov out.info`, where the path lacks its `=` and so became the positional
    /// argument `word`. `taken_for` says what that argument means to the subcommand.
    pub(crate) fn refuse_stray_path(&self, word: &str, taken_for: &str) -> Result<()> {
        let looks_like_path = word.contains(['.', '/', '\\']) || means_stdout(word.as_ref());
        if looks_like_path && let Some(flag) = self.flag_with_default_destination() {
            bail!(
                "`{word}` would be taken for {taken_for}\n  help: to write there, use --{flag}={word}"
            );
        }
        Ok(())
    }

    /// Returns whether `word` is a format's flag, such as `--html`, that was given no destination.
    pub(crate) fn lacks_destination(&self, word: &str) -> bool {
        match word.strip_prefix("--") {
            Some("html") => self.html == Some(None) && self.output_dir.is_none(),
            Some(flag) => self.output_path.is_none() && self.flags_without_path().contains(&flag),
            None => false,
        }
    }

    /// Turns `--open` off, but goes on writing the HTML that it implied.
    pub(crate) fn stop_opening_browser(&mut self) {
        if self.open && self.html.is_none() {
            self.html = Some(None);
        }
        self.open = false;
    }

    /// Lists the format flags that were given, except `--html`, which writes a folder.
    fn requests(&self) -> Vec<Request<'_>> {
        let formats = [
            ("lcov", &self.lcov, Content::Format(self.lcov_format())),
            ("json", &self.json, Content::Format(self.json_format())),
            ("text", &self.text, Content::Format(Format::Text)),
            (
                "cobertura",
                &self.cobertura,
                Content::Format(Format::Cobertura),
            ),
            ("codecov", &self.codecov, Content::Format(Format::Codecov)),
            (
                "markdown",
                &self.markdown,
                Content::Format(Format::Markdown),
            ),
            ("badge", &self.badge, Content::Format(self.badge_format())),
            ("save", &self.save, Content::SavedRun),
        ];
        let mut requests = Vec::new();
        for (flag, value, content) in formats {
            let has_folder = flag == "text" && self.text_folder().is_some();
            if let Some(path) = value
                && !has_folder
            {
                requests.push(Request {
                    flag,
                    content,
                    path: path.as_deref(),
                });
            }
        }
        requests
    }

    fn lcov_format(&self) -> Format {
        if self.summary_only {
            Format::LcovSummary
        } else {
            Format::Lcov
        }
    }

    fn json_format(&self) -> Format {
        if self.summary_only {
            Format::JsonSummary
        } else {
            Format::Json
        }
    }

    fn badge_format(&self) -> Format {
        let path = match &self.badge {
            Some(Some(path)) => Some(path.as_path()),
            _ => self.output_path.as_deref(),
        };
        match path.and_then(Path::extension) {
            Some(extension) if extension.eq_ignore_ascii_case("json") => Format::BadgeJson,
            _ => Format::BadgeSvg,
        }
    }

    fn html_folder(&self, target_dir: &Path) -> Option<PathBuf> {
        if self.html.is_none() && !self.open {
            return None;
        }
        if let Some(Some(folder)) = &self.html {
            return Some(folder.clone());
        }
        if let Some(folder) = &self.output_dir {
            return Some(folder.clone());
        }
        Some(target_dir.join("cov").join("html"))
    }

    /// `--text` takes `--output-dir` if it has no other destination, and the HTML does not take it.
    fn text_folder(&self) -> Option<PathBuf> {
        let has_no_path = self.text == Some(None) && self.output_path.is_none();
        let folder = file_of(self.output_dir.as_deref())?;
        (has_no_path && self.html.is_none() && !self.open).then(|| folder.join("text"))
    }

    fn flags_without_path(&self) -> Vec<&'static str> {
        self.requests()
            .iter()
            .filter(|request| request.path.is_none())
            .map(|request| request.flag)
            .collect()
    }

    /// Returns the first flag for which the user named no destination in any way.
    fn flag_with_default_destination(&self) -> Option<&'static str> {
        if self.output_path.is_none()
            && let Some(&flag) = self.flags_without_path().first()
        {
            return Some(flag);
        }
        if self.html == Some(None) && self.output_dir.is_none() {
            return Some("html");
        }
        None
    }
}

/// Returns the file that an output goes to, or `None` for stdout.
fn file_of(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| !means_stdout(path))
}

fn same_place(first: &str, second: &str) -> Error {
    anyhow!(
        "--{first} and --{second} would be written to the same place\n  help: give each a path, as in --{second}=PATH"
    )
}

#[cfg(test)]
mod tests {
    use clap::{Command, FromArgMatches};

    use super::*;

    fn parse(flags: &str) -> OutputArgs {
        let command = OutputArgs::augment_args(Command::new("cov").no_binary_name(true));
        let matches = command.try_get_matches_from(flags.split_whitespace());
        OutputArgs::from_arg_matches(&matches.unwrap()).unwrap()
    }

    fn plan(flags: &str) -> Result<Outputs> {
        parse(flags).plan(Path::new("target"))
    }

    #[track_caller]
    fn check_files(flags: &str, expected: &[(Format, Option<&str>)]) {
        let expected: Vec<_> = expected
            .iter()
            .map(|&(format, path)| Output {
                content: Content::Format(format),
                path: path.map(PathBuf::from),
            })
            .collect();
        assert_eq!(plan(flags).unwrap().files, expected);
    }

    #[track_caller]
    fn check_html(flags: &str, expected: Option<&str>) {
        assert_eq!(plan(flags).unwrap().html, expected.map(PathBuf::from));
    }

    #[track_caller]
    fn check_refused(flags: &str, expected: &str) {
        let error = plan(flags).unwrap_err().to_string();
        assert_eq!(error.lines().next(), Some(expected));
    }

    #[track_caller]
    fn check_stray(flags: &str, word: &str, expected: bool) {
        let result = parse(flags).refuse_stray_path(word, "a test filter");
        assert_eq!(result.is_err(), expected);
    }

    #[test]
    fn a_format_goes_to_its_own_path_then_to_output_path_then_to_stdout() {
        check_files("--lcov=a --output-path b", &[(Format::Lcov, Some("a"))]);
        check_files("--lcov --output-path b", &[(Format::Lcov, Some("b"))]);
        check_files("--lcov", &[(Format::Lcov, None)]);
    }

    #[test]
    fn summary_only_shortens_lcov_and_json() {
        check_files("--summary-only --lcov", &[(Format::LcovSummary, None)]);
        check_files("--summary-only --json", &[(Format::JsonSummary, None)]);
        check_files("--summary-only --text", &[(Format::Text, None)]);
    }

    #[test]
    fn the_extension_chooses_the_kind_of_badge() {
        check_files("--badge", &[(Format::BadgeSvg, None)]);
        check_files("--badge=a.JSON", &[(Format::BadgeJson, Some("a.JSON"))]);
        check_files(
            "--badge --output-path a.json",
            &[(Format::BadgeJson, Some("a.json"))],
        );
    }

    #[test]
    fn the_table_gets_output_path_only_if_no_format_takes_it() {
        assert_eq!(
            plan("--lcov=a --output-path b").unwrap().table_path,
            Some("b".into())
        );
        assert_eq!(plan("--lcov --output-path b").unwrap().table_path, None);
    }

    #[test]
    fn html_goes_to_its_own_folder_then_to_output_dir_then_under_target() {
        check_html("--html=a --output-dir b", Some("a"));
        check_html("--html --output-dir b", Some("b"));
        check_html("--open", Some("target/cov/html"));
        check_html("", None);
    }

    #[test]
    fn html_is_still_written_once_the_browser_is_no_longer_opened() {
        let mut args = parse("--open");
        args.stop_opening_browser();
        assert!(!args.open);
        assert!(args.plan(Path::new("target")).unwrap().html.is_some());
    }

    #[test]
    fn two_formats_cannot_share_a_destination() {
        check_refused(
            "--lcov --json",
            "--lcov and --json would be written to the same place",
        );
        check_refused("--lcov=a --json=a", "two formats would be written to a");
        check_refused(
            "--lcov=a --json --output-path a",
            "two formats would be written to a",
        );
    }

    #[test]
    fn the_table_cannot_overwrite_a_format() {
        check_refused(
            "--lcov=a --output-path a",
            "two formats would be written to a",
        );
    }

    #[test]
    fn a_dash_is_stdout() {
        check_files("--lcov=-", &[(Format::Lcov, None)]);
        check_files("--lcov --output-path -", &[(Format::Lcov, None)]);
        check_files(
            "--lcov=- --json --output-path a",
            &[(Format::Lcov, None), (Format::Json, Some("a"))],
        );
        check_files("--lcov=./-", &[(Format::Lcov, Some("./-"))]);
        assert_eq!(plan("--output-path -").unwrap().table_path, None);
    }

    #[test]
    fn a_dash_conflicts_as_a_bare_flag_does() {
        let error = "--lcov and --json would be written to the same place";
        check_refused("--lcov=- --json", error);
        check_refused("--lcov=- --json=-", error);
        check_refused("--lcov=- --json --output-path -", error);
    }

    #[test]
    fn html_cannot_go_to_stdout() {
        let error = "the HTML report is a folder, so it cannot go to stdout";
        check_refused("--html=-", error);
        check_refused("--open --output-dir -", error);
    }

    #[test]
    fn output_dir_needs_html() {
        check_refused(
            "--lcov --output-dir a",
            "--output-dir is for --html and --text",
        );
    }

    #[test]
    fn a_path_is_stray_only_after_a_flag_that_has_no_destination() {
        check_stray("--lcov", "out.info", true);
        check_stray("--lcov", "-", true);
        check_stray("--html", "out/html", true);
        check_stray("--lcov", "parser", false);
        check_stray("--lcov=a", "out.info", false);
        check_stray("--lcov --output-path a", "out.info", false);
        check_stray("--html --output-dir a", "out/html", false);
    }
}
