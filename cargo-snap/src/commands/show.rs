use std::path::PathBuf;

use anyhow::{Context, Result};
use covsnap::snapshot::diff::visible;
use covsnap_cli::{CommonArgs, Console, Exit};

#[derive(clap::Args)]
pub(super) struct Show {
    /// A .snap or .snap.new file
    path: PathBuf,
    #[command(flatten)]
    common: CommonArgs,
}

impl Show {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let text = std::fs::read_to_string(&self.path)
            .with_context(|| format!("cannot read {}", self.path.display()))?;
        console.print(
            &text
                .lines()
                .map(|line| visible(line) + "\n")
                .collect::<String>(),
        )?;
        Ok(Exit::Success)
    }
}
