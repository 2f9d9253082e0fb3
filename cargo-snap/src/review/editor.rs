//! Opens a file at a line in the user's editor.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

/// A place that the user asked to see.
pub(super) struct Place {
    pub(super) path: PathBuf,
    pub(super) line: u32,
}

/// Runs `$VISUAL` or `$EDITOR` on the terminal, and waits for it.
pub(super) fn open(place: &Place) -> Result<()> {
    let setting = |name| std::env::var(name).ok().filter(|it| !it.trim().is_empty());
    let Some(editor) = setting("VISUAL").or_else(|| setting("EDITOR")) else {
        bail!("Set EDITOR to open {}", place.path.display());
    };
    let words = if Path::new(&editor).is_file() {
        Some(vec![editor.clone()])
    } else {
        shlex::split(&editor)
    };
    let Some((program, flags)) = words.as_deref().and_then(<[_]>::split_first) else {
        bail!("Cannot read the editor's command `{editor}`");
    };
    let status = Command::new(program)
        .args(flags)
        .args(arguments(program, place))
        .status()
        .with_context(|| format!("Cannot start the editor `{program}`"))?;
    if !status.success() {
        bail!("The editor `{program}` ended with {status}");
    }
    Ok(())
}

/// Names a place in the way that an editor understands. Most take `+LINE`.
fn arguments(program: &str, place: &Place) -> Vec<OsString> {
    let path = OsString::from(&place.path);
    let mut with_line = path.clone();
    with_line.push(format!(":{}", place.line));
    match Path::new(program)
        .file_stem()
        .and_then(|name| name.to_str())
    {
        Some("code" | "code-insiders" | "codium" | "cursor") => vec!["--goto".into(), with_line],
        Some("helix" | "hx" | "subl" | "zed") => vec![with_line],
        Some("notepad") => vec![path],
        _ => vec![format!("+{}", place.line).into(), path],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editor_gets_the_line_in_its_own_way() {
        let place = Place {
            path: "a b.rs".into(),
            line: 7,
        };
        assert_eq!(arguments("/usr/bin/vim", &place), ["+7", "a b.rs"]);
        assert_eq!(arguments("code", &place), ["--goto", "a b.rs:7"]);
    }
}
