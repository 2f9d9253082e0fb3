//! Calls a JSON API through curl, which CI images have, and which knows their proxies and
//! certificates.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde_json::Value;
use tempfile::NamedTempFile;

const TIMEOUT_SECONDS: &str = "60";

pub(super) struct Response {
    pub(super) status: u16,
    /// This is null if the body is not JSON.
    pub(super) body: Value,
}

impl Response {
    pub(super) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The status, and the service's own words for it.
    pub(super) fn complaint(&self) -> String {
        match self.body["message"]
            .as_str()
            .or(self.body["error"].as_str())
        {
            Some(message) => format!("status {}: {message}", self.status),
            None => format!("status {}", self.status),
        }
    }
}

/// Sends one request, and follows no redirect.
pub(super) fn send(method: &str, url: &str, token: &str, body: Option<&Value>) -> Result<Response> {
    let mut curl = Command::new("curl");
    curl.args(["--disable", "--silent", "--show-error", "--globoff"])
        .args(["--max-time", TIMEOUT_SECONDS])
        .args(["--write-out", "\n%{http_code}"])
        .args(["--request", method, "--url", url])
        // The token goes through stdin, because other users can read a command line.
        .args(["--header", "@-"]);

    let body_file = body.map(write_temporary).transpose()?;
    if let Some(path) = &body_file {
        curl.args(["--header", "Content-Type: application/json"]);
        curl.args(["--header", "Expect:"]);
        curl.arg("--data-binary");
        curl.arg(format!("@{}", path.display()));
    }

    let mut child = curl
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot run curl")?;
    if let Some(mut stdin) = child.stdin.take() {
        // If curl has ended already, its own message says why.
        _ = writeln!(stdin, "Authorization: Bearer {token}");
    }
    let output = child.wait_with_output().context("cannot run curl")?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        bail!("cannot reach {url}: {}", cause.trim());
    }

    let printed = String::from_utf8_lossy(&output.stdout);
    let (body, status) = printed.rsplit_once('\n').unwrap_or_default();
    Ok(Response {
        status: status.parse().context("curl gave no status")?,
        body: serde_json::from_str(body).unwrap_or_default(),
    })
}

fn write_temporary(body: &Value) -> Result<tempfile::TempPath> {
    let context = "cannot write a temporary file";
    let mut file = NamedTempFile::new().context(context)?;
    write!(file, "{body}").context(context)?;
    Ok(file.into_temp_path())
}
