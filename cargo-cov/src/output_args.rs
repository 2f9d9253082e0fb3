//! Which formats go where.

use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::Args;
use covsnap::Workspace;
use covsnap::emit::Format;

/// Not given, given with no path, or given with one.
type Choice = Option<Option<PathBuf>>;

#[derive(Args, Clone)]
#[command(next_help_heading = "Outputs (any number; each takes =PATH)")]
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
    /// Where the HTML goes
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

#[derive(Clone, Copy)]
pub(crate) enum Content {
    Format(Format),
    SavedRun,
}

pub(crate) struct Outputs {
    /// With no path, to stdout.
    pub(crate) files: Vec<(Content, Option<PathBuf>)>,
    pub(crate) html: Option<PathBuf>,
    /// Where the table goes as well, when no format took `--output-path`.
    pub(crate) table_path: Option<PathBuf>,
}

impl OutputArgs {
    /// Goes on writing the HTML, where that was only implied.
    pub(crate) fn open_no_more(&mut self) {
        if std::mem::take(&mut self.open) {
            self.html.get_or_insert(None);
        }
    }

    fn choices(&self) -> [(&'static str, &Choice, Content); 8] {
        let summarised =
            |summary, full| Content::Format(if self.summary_only { summary } else { full });
        let badge_path = self
            .badge
            .clone()
            .flatten()
            .or_else(|| self.output_path.clone());
        let is_endpoint = badge_path
            .as_deref()
            .and_then(Path::extension)
            .is_some_and(|end| end.eq_ignore_ascii_case("json"));
        [
            (
                "lcov",
                &self.lcov,
                summarised(Format::LcovSummary, Format::Lcov),
            ),
            (
                "json",
                &self.json,
                summarised(Format::JsonSummary, Format::Json),
            ),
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
            (
                "badge",
                &self.badge,
                Content::Format(if is_endpoint {
                    Format::BadgeJson
                } else {
                    Format::BadgeSvg
                }),
            ),
            ("save", &self.save, Content::SavedRun),
        ]
    }

    /// The flags that were given with no path.
    fn bare(&self) -> Vec<&'static str> {
        self.choices()
            .into_iter()
            .filter(|(_, choice, _)| **choice == Some(None))
            .map(|(flag, ..)| flag)
            .collect()
    }

    /// Catches `--lcov out.info`, where the path would be taken for `what`.
    pub(crate) fn refuse_stray_path(&self, word: &str, what: &str) -> anyhow::Result<()> {
        let flag = self
            .bare()
            .first()
            .copied()
            .filter(|_| self.output_path.is_none());
        match flag.or((self.html == Some(None) && self.output_dir.is_none()).then_some("html")) {
            Some(flag) if word.contains(['.', '/', '\\']) => {
                bail!(
                    "`{word}` would be taken for {what}\n  help: to write there, use --{flag}={word}"
                )
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn plan(&self, workspace: &Workspace) -> anyhow::Result<Outputs> {
        let bare = self.bare();
        if let [first, second, ..] = bare[..] {
            bail!(
                "--{first} and --{second} would be written to the same place\n  help: give each a path, as in --{second}=PATH"
            );
        }
        let given = self
            .choices()
            .into_iter()
            .filter_map(|(_, choice, content)| Some((content, choice.clone()?)));
        let files: Vec<_> = given
            .map(|(content, path)| (content, path.or_else(|| self.output_path.clone())))
            .collect();
        let paths: Vec<_> = files.iter().filter_map(|(_, path)| path.as_ref()).collect();
        if let Some((_, path)) = paths
            .iter()
            .enumerate()
            .find(|&(index, path)| paths[..index].contains(path))
        {
            bail!("two formats would be written to {}", path.display());
        }
        let html = (self.html.is_some() || self.open).then(|| {
            self.html
                .clone()
                .flatten()
                .or_else(|| self.output_dir.clone())
        });
        let html = html.map(|folder| {
            folder.unwrap_or_else(|| workspace.target_dir().join("cov").join("html"))
        });
        if self.output_dir.is_some() && html.is_none() {
            bail!(
                "--output-dir is for --html\n  help: other formats take a path, as in --lcov=PATH"
            );
        }
        Ok(Outputs {
            files,
            html,
            table_path: self.output_path.clone().filter(|_| bare.is_empty()),
        })
    }
}

impl Outputs {
    /// Everything that is written, with no `..` in it.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        let given = self
            .files
            .iter()
            .filter_map(|(_, path)| path.as_ref())
            .chain(&self.html)
            .chain(&self.table_path);
        let absolute = given.filter_map(|path| std::path::absolute(path).ok());
        absolute
            .map(|path| {
                path.parent()
                    .and_then(|folder| Some(folder.canonicalize().ok()?.join(path.file_name()?)))
                    .unwrap_or(path)
            })
            .collect()
    }

    pub(crate) fn take_stdout(&self) -> bool {
        self.files.iter().any(|(_, path)| path.is_none())
    }
}
