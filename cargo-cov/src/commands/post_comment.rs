//! `cargo cov post-comment` keeps a report as one comment on the request that a CI job runs for.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use covsnap::Host;
use covsnap_cli::{Console, Exit};

use crate::comment::{Posted, Request, Thread};

/// No comment holds this much, so what follows would be cut anyway.
const MAX_BYTES: u64 = 8 << 20;
const MAX_NAME_LENGTH: usize = 100;

/// The arguments of `cargo cov post-comment`.
#[derive(clap::Args)]
pub(super) struct PostComment {
    /// The Markdown to post, as --markdown writes it
    file: PathBuf,
    /// Tells this comment from those of other jobs
    #[arg(long, default_value = "coverage", value_parser = plain_name)]
    name: String,
}

impl PostComment {
    pub(super) fn run(&self, console: &Console) -> Result<Exit> {
        let text = self.read()?;
        let Some(request) = Request::of_this_job()? else {
            console.note(
                "this is no job for a pull request or a merge request, so nothing was posted",
            );
            return Ok(Exit::Success);
        };
        let Some(token) = &request.token() else {
            let variable = request.token_variable();
            console.warn(&format!("{variable} is not set, so nothing was posted"));
            return Ok(Exit::Success);
        };
        let request = &request;
        match (Thread { request, token }).keep(&self.name, &text)? {
            Posted::Created => console.status("Posted", "a comment"),
            Posted::Updated => console.status("Updated", "the comment"),
            Posted::Unchanged => console.status("Fresh", "the comment"),
            Posted::Forbidden(complaint) => console.warn(&format!(
                "the token may not comment, as is usual for a fork, so the report stays with the job ({complaint})"
            )),
        }
        Ok(Exit::Success)
    }

    fn read(&self) -> Result<String> {
        let path = self.file.display();
        let mut bytes = Vec::new();
        File::open(&self.file)
            .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {path}"))?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let text = text.trim_start_matches('\u{feff}');
        if text.trim().is_empty() {
            bail!("{path} is empty");
        }
        Ok(text.to_owned())
    }
}

/// The name goes into an HTML comment, which it must not be able to end.
fn plain_name(name: &str) -> Result<String, String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    if name.is_empty() || name.len() > MAX_NAME_LENGTH || !name.chars().all(is_plain) {
        return Err(format!(
            "use up to {MAX_NAME_LENGTH} letters, digits, `_`, `.` and `-`"
        ));
    }
    Ok(name.to_owned())
}
