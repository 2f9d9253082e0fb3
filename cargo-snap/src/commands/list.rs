//! `cargo snap list` and `cargo snap diff` print what is pending.

use anyhow::Result;
use covsnap::Host;
use covsnap::snapshot::{Content, Snapshot};
use covsnap::text::one_line;
use covsnap_cli::{Console, Exit};
use rayon::prelude::*;
use serde_json::json;

use crate::args::SelectArgs;
use crate::printing::diffs;

/// The arguments of `cargo snap list` and `cargo snap diff`.
#[derive(clap::Args)]
pub(super) struct List {
    /// One JSON object a line
    #[arg(long, alias = "as-json")]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) selection: SelectArgs,
}

impl List {
    pub(super) fn print_paths(&self, console: &Console) -> Result<Exit> {
        self.print(console, paths)
    }

    pub(super) fn print_diffs(&self, console: &Console) -> Result<Exit> {
        self.print(console, diffs)
    }

    /// Prints the selected snapshots with `as_text`, or as JSON if that was asked for.
    fn print(&self, console: &Console, as_text: fn(&[Snapshot]) -> String) -> Result<Exit> {
        let workspace = self.selection.workspace()?;
        let snapshots = self.selection.search.open(&workspace, console)?;
        let pending = self.selection.pending(&snapshots, console)?.snapshots;
        if pending.is_empty() && !self.json {
            console.note(&self.selection.nothing_found());
        }
        let text = if self.json {
            pending.par_iter().map(json_line).collect()
        } else {
            as_text(&pending)
        };
        console.print(&text)?;
        Ok(Exit::Success)
    }
}

fn paths(snapshots: &[Snapshot]) -> String {
    snapshots
        .par_iter()
        .map(|snapshot| format!("{}\n", one_line(&snapshot.label)))
        .collect()
}

/// Describes a snapshot with the keys of cargo-insta's `pending-snapshots --as-json`, which the
/// VS Code extension reads.
fn json_line(snapshot: &Snapshot) -> String {
    let assertion_path = snapshot.assertion.as_ref().map(|(path, _)| path);
    let assertion_line = snapshot.assertion.as_ref().map(|&(_, line)| line);
    let old_text = match &snapshot.old {
        Some(old) => Some(old.text()),
        None if snapshot.is_inline => Some("".into()),
        None => None,
    };
    let object = json!({
        "type": if snapshot.is_inline { "inline_snapshot" } else { "file_snapshot" },
        "path": snapshot.target.to_string_lossy(),
        "line": snapshot.literal_line.or(assertion_line),
        "old_snapshot": old_text,
        "new_snapshot": snapshot.new.text(),
        "expression": snapshot.expression,
        "name": snapshot.name,
        "source": assertion_path.map(|path| path.to_string_lossy()),
        "binary": matches!(snapshot.new, Content::Binary { .. }),
        "group": snapshot.group(),
        "difference": snapshot.difference().to_string(),
        "obstacle": snapshot.obstacle,
    });
    escape_terminal_controls(&object.to_string()) + "\n"
}

/// Escapes the characters that JSON allows but that a terminal would act on.
fn escape_terminal_controls(json: &str) -> String {
    let mut escaped = String::new();
    for character in json.chars() {
        let changes_direction =
            matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || changes_direction {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_characters_that_a_terminal_acts_on_are_escaped() {
        assert_eq!(escape_terminal_controls("a\u{9b}b"), r"a\u009bb");
        assert_eq!(escape_terminal_controls("a\u{202e}b"), r"a\u202eb");
        assert_eq!(escape_terminal_controls("café"), "café");
    }
}
