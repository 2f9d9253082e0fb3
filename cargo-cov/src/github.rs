//! Reports to GitHub Actions, when the program runs there.

use std::env;
use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};
use covsnap::coverage::Report;
use covsnap::emit::Format;
use covsnap_cli::{Console, Stream};

use crate::outputs::render;

/// GitHub drops the whole of a summary that is larger than 1 MiB, so ours stays well below that.
const MAX_SUMMARY_BYTES: usize = 900 * 1024;

pub(crate) fn is_in_actions() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Marks the changed lines that did not run, and adds the report to the job's summary.
pub(crate) fn publish(report: &Report<'_>, stream: Stream, console: &Console) -> Result<()> {
    console.print_to(stream, &render(Format::GithubAnnotations, report)?)?;

    let path = env::var_os("GITHUB_STEP_SUMMARY").unwrap_or_default();
    if path.is_empty() {
        return Ok(());
    }
    let markdown = render(Format::Markdown, report)?;
    let summary = whole_lines_within(&markdown, MAX_SUMMARY_BYTES);
    let context = || format!("cannot write {}", path.display());
    let mut file = File::options()
        .create(true)
        .append(true)
        .open(&path)
        .with_context(context)?;
    writeln!(file, "{summary}\n").with_context(context)
}

/// Returns the whole lines that fit in `max_bytes`, without the last line break.
fn whole_lines_within(text: &str, max_bytes: usize) -> &str {
    let fitting = &text[..text.floor_char_boundary(max_bytes)];
    let end = fitting.rfind('\n').unwrap_or(0);
    &fitting[..end]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_summary_is_cut_at_the_end_of_a_line() {
        assert_eq!(whole_lines_within("one\ntwo\n", 100), "one\ntwo");
        assert_eq!(whole_lines_within("one\ntwo\n", 6), "one");
        assert_eq!(whole_lines_within("one\né\n", 5), "one");
        assert_eq!(whole_lines_within("one\n", 2), "");
    }
}
