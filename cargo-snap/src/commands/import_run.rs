//! `cargo snap import-run` makes the mismatches that another machine saved pending here.

use std::path::PathBuf;

use anyhow::Result;
use covsnap::snapshot::Snapshots;
use covsnap::text::{counted, one_line};
use covsnap::{Host, Workspace};
use covsnap_cli::{CommonArgs, Console, Exit};

/// The arguments of `cargo snap import-run`.
#[derive(clap::Args)]
pub(super) struct ImportRun {
    /// What `cargo snap test --save=FILE` wrote
    file: PathBuf,
    #[command(flatten)]
    common: CommonArgs,
}

impl ImportRun {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let workspace = Workspace::load(&self.common.options())?;
        let imported = Snapshots::open(&workspace, console)?.import(&self.file)?;

        let mut text = String::new();
        for label in &imported.pending {
            text += &format!("imported {}\n", one_line(label));
        }
        console.print(&text)?;
        for label in &imported.outdated {
            console.warn(&format!(
                "{} was made against another old value than this checkout has",
                one_line(label)
            ));
        }
        for mismatch in &imported.left_out {
            console.warn(&format!("not imported: {}", one_line(mismatch)));
        }
        if imported.current > 0 {
            let count = counted(imported.current, "snapshot");
            console.note(&format!("{count} had the run's value already"));
        }
        if imported.pending.is_empty() {
            console.note("there was nothing to import");
        } else {
            let count = counted(imported.pending.len(), "snapshot");
            console.status("Imported", &format!("{count}; see `cargo snap review`"));
        }
        Ok(Exit::Success)
    }
}
