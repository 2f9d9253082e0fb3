//! The arguments that choose among the pending snapshots.

use anyhow::{Result, bail};
use covsnap::snapshot::{Pending, Snapshots};
use covsnap::{Host, Workspace};
use covsnap_cli::{Console, PackageArgs};

/// Where to look for snapshots.
#[derive(clap::Args, Clone)]
pub(super) struct Looking {
    /// Look in folders that git ignores too
    #[arg(long, alias = "no-ignore")]
    include_ignored: bool,
    /// Accepted from cargo-insta; hidden folders are always searched
    #[arg(long, hide = true)]
    include_hidden: bool,
}

impl Looking {
    pub(super) fn open<'a>(
        &self,
        workspace: &'a Workspace,
        console: &'a Console,
    ) -> Result<Snapshots<'a>> {
        let mut snapshots = Snapshots::open(workspace, console)?;
        snapshots.config.include_ignored |= self.include_ignored;
        Ok(snapshots)
    }
}

#[derive(clap::Args)]
pub(super) struct Choosing {
    /// A path, path:line, a folder, a name or a glob [default: all]
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    /// cargo-insta's way to give a pattern
    #[arg(long, value_name = "PATTERN")]
    snapshot: Vec<String>,
    #[command(flatten)]
    pub(super) looking: Looking,
    #[command(flatten)]
    packages: PackageArgs,
}

impl Choosing {
    pub(super) fn workspace(&self) -> Result<Workspace> {
        Ok(Workspace::load(&self.packages.options())?)
    }

    /// What matches. Files that cannot be read are warned about, and left out when there is a pattern.
    pub(super) fn pending(&self, snapshots: &Snapshots<'_>, console: &Console) -> Result<Pending> {
        let options = self.packages.options();
        let mut pending =
            snapshots.pending(!options.packages.is_empty() || !options.exclude.is_empty());
        pending
            .unreadable
            .iter()
            .for_each(|error| console.warn(&error.to_string()));
        let (patterns, here) = (
            [&self.patterns[..], &self.snapshot].concat(),
            std::env::current_dir()?,
        );
        if !patterns.is_empty() {
            pending.unreadable.clear();
            let patterns: Vec<_> = patterns
                .iter()
                .map(|text| (text, covsnap::snapshot::Pattern::new(text, &here)))
                .collect();
            if let Some((idle, _)) = patterns.iter().find(|(_, pattern)| {
                !pending
                    .snapshots
                    .iter()
                    .any(|snapshot| pattern.matches(snapshot))
            }) {
                bail!(
                    "no pending snapshot matches `{idle}`\n  help: `cargo snap list` shows what is pending"
                );
            }
            pending.snapshots.retain(|snapshot| {
                patterns
                    .iter()
                    .any(|(_, pattern)| pattern.matches(snapshot))
            });
        }
        Ok(pending)
    }
}
