use anyhow::Result;
use covsnap::Host;
use covsnap::snapshot::{Content, Snapshot};
use covsnap::text::one_line;
use covsnap_cli::{Console, Exit};
use rayon::prelude::*;
use serde_json::json;

use super::choosing::Choosing;

#[derive(clap::Args)]
pub(super) struct List {
    /// One JSON object a line
    #[arg(long, alias = "as-json")]
    json: bool,
    #[command(flatten)]
    choosing: Choosing,
}

impl List {
    pub(super) fn paths(&self, console: &Console) -> Result<Exit> {
        self.print(console, |snapshot| {
            format!("{}\n", one_line(&snapshot.label))
        })
    }

    pub(super) fn diffs(&self, console: &Console) -> Result<Exit> {
        self.print(console, diff)
    }

    fn print(&self, console: &Console, as_text: fn(&Snapshot) -> String) -> Result<Exit> {
        let workspace = self.choosing.workspace()?;
        let pending = self
            .choosing
            .pending(&self.choosing.looking.open(&workspace, console)?, console)?;
        if pending.snapshots.is_empty() && !self.json {
            console.note("nothing is pending");
        }
        console.print(
            &pending
                .snapshots
                .par_iter()
                .map(if self.json { as_json } else { as_text })
                .collect::<String>(),
        )?;
        Ok(Exit::Success)
    }
}

pub(super) fn diff(snapshot: &Snapshot) -> String {
    snapshot.unified() + "\n"
}

/// With the keys of cargo-insta's `pending-snapshots --as-json`, which the VS Code extension reads.
fn as_json(snapshot: &Snapshot) -> String {
    let object = json!({
        "type": if snapshot.is_inline { "inline_snapshot" } else { "file_snapshot" },
        "path": snapshot.target.to_string_lossy(),
        "line": snapshot.literal_line.or(snapshot.assertion.as_ref().map(|&(_, line)| line)),
        "old_snapshot": snapshot.old.as_ref().map(Content::text).or(snapshot.is_inline.then(Default::default)),
        "new_snapshot": snapshot.new.text(),
        "expression": snapshot.expression,
        "name": snapshot.name,
        "source": snapshot.assertion.as_ref().map(|(path, _)| path.to_string_lossy()),
        "binary": matches!(snapshot.new, Content::Binary { .. }),
        "obstacle": snapshot.obstacle,
    });
    // JSON lets these through, but a terminal would act on them.
    let is_control =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut line = String::new();
    object.to_string().chars().for_each(|c| {
        if is_control(c) {
            line += &format!("\\u{:04x}", u32::from(c))
        } else {
            line.push(c)
        }
    });
    line + "\n"
}
