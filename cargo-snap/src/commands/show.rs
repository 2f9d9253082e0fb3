//! `cargo snap show` prints a snapshot file with its invisible characters made visible.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use covsnap::snapshot::diff::visible;
use covsnap_cli::{CommonArgs, Console, Exit};

use crate::args::SearchArgs;

/// The arguments of `cargo snap show`.
#[derive(clap::Args)]
pub(super) struct Show {
    /// A .snap or .snap.new file
    path: PathBuf,
    /// Accepted from cargo-insta; the path alone says which file is shown
    #[arg(long, alias = "all", hide = true)]
    workspace: bool,
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl Show {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let text = fs::read_to_string(&self.path)
            .with_context(|| format!("cannot read {}", self.path.display()))?;
        let shown: String = text.lines().map(|line| visible(line) + "\n").collect();
        console.print(&shown)?;
        Ok(Exit::Success)
    }
}
