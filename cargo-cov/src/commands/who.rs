use std::path::PathBuf;

use anyhow::{Context, Result};
use covsnap::coverage::Index;
use covsnap::text::one_line;
use covsnap::{Host, Workspace};
use covsnap_cli::{CommonArgs, Console, Exit};

#[derive(clap::Args)]
pub(super) struct Who {
    #[arg(value_name = "FILE:LINE", value_parser = place)]
    place: (PathBuf, u32),
    /// One JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: CommonArgs,
}

/// A column, as the compiler prints one, may follow.
fn place(text: &str) -> Result<(PathBuf, u32), &'static str> {
    fn split(text: &str) -> Option<(&str, u32)> {
        text.rsplit_once(':')
            .and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
    }
    let last = split(text).ok_or("expected a file and a line, such as src/lib.rs:12")?;
    let (file, line) = split(last.0).unwrap_or(last);
    Ok((file.into(), line))
}

impl Who {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let (workspace, (path, line)) = (Workspace::load(&self.common.options())?, &self.place);
        let index = Index::load(&workspace)?
            .context("no run has recorded each test\n  help: run `cargo cov --per-test` first")?;
        let who = index.who(&workspace, path, *line)?;
        if who.has_changed {
            console.warn(&format!(
                "{} has changed since the run, and this is line {line} as it was; `cargo cov --affected` catches up",
                who.file
            ));
        }
        if who.ran_in_compiler {
            console.note("a proc macro ran this line while the workspace was compiled");
        } else if who.tests.is_empty() {
            console.note(&format!("no test ran {}:{line}", who.file));
        }
        let lines = who.tests.iter().map(|&(binary, name)| match self.json {
            true => format!(
                "{}\n",
                serde_json::json!({ "binary": binary, "name": name })
            ),
            false => format!("{} {}\n", one_line(binary), one_line(name)),
        });
        console.print(&lines.collect::<String>())?;
        Ok(Exit::Success)
    }
}
