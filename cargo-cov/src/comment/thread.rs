//! Finds our comment among those of a request, and writes it.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::curl::{self, Response};
use super::request::Request;
use crate::ci_job::Service;

/// The most comments that either service lists at once.
const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 100;

const FORBIDDEN: u16 = 403;

/// This stands first, because a cut may leave a code block open.
const CUT_NOTICE: &str = "> **Note:** the end of this report was cut, to fit a comment.\n\n";

/// What became of a comment.
pub(crate) enum Posted {
    Created,
    Updated,
    Unchanged,
    /// The token may not write, as on a pull request from a fork. This holds the service's words.
    Forbidden(String),
}

/// The comments of one request.
pub(crate) struct Thread<'a> {
    pub(crate) request: &'a Request,
    pub(crate) token: &'a str,
}

impl Thread<'_> {
    /// Makes our comment of this name hold the text.
    pub(crate) fn keep(&self, name: &str, text: &str) -> Result<Posted> {
        let (update, max_chars) = match self.request.service {
            Service::GitHub => ("PATCH", 65_536),
            Service::GitLab => ("PUT", 1_000_000),
        };
        let marker = format!("<!-- covsnap: {name} -->");
        let body = body_within(&marker, text, max_chars);

        let (method, url, posted) = match self.find(&marker)? {
            None => ("POST", self.request.comments.clone(), Posted::Created),
            Some(comment) if comment["body"] == body => return Ok(Posted::Unchanged),
            Some(comment) => {
                let url = format!("{}/{}", self.request.comment_by_id, comment["id"]);
                (update, url, Posted::Updated)
            }
        };
        let response = curl::send(method, &url, self.token, Some(&json!({ "body": body })))?;
        if response.status == FORBIDDEN {
            return Ok(Posted::Forbidden(response.complaint()));
        }
        if !response.is_success() {
            bail!(
                "cannot write the comment at {url}: {}",
                response.complaint()
            );
        }
        Ok(posted)
    }

    /// Returns the comment that starts with the marker. Anyone can copy that, so the author must
    /// be ours too.
    fn find(&self, marker: &str) -> Result<Option<Value>> {
        for page in 1..=MAX_PAGES {
            let comments = self.page(page)?;
            let is_last = comments.len() < PAGE_SIZE;
            for comment in comments {
                let body = comment["body"].as_str().unwrap_or_default();
                if body.starts_with(marker) && self.is_own(&comment)? {
                    return Ok(Some(comment));
                }
            }
            if is_last {
                return Ok(None);
            }
        }
        bail!("there are more than {} comments", MAX_PAGES * PAGE_SIZE)
    }

    fn page(&self, number: usize) -> Result<Vec<Value>> {
        let url = &self.request.comments;
        let response = self.get(&format!("{url}?per_page={PAGE_SIZE}&page={number}"))?;
        if !response.is_success() {
            bail!(
                "cannot list the comments at {url}: {}",
                response.complaint()
            );
        }
        match response.body {
            Value::Array(comments) => Ok(comments),
            _ => bail!("the answer from {url} is no list of comments"),
        }
    }

    fn is_own(&self, comment: &Value) -> Result<bool> {
        let service = self.request.service;
        let author = match service {
            Service::GitHub => &comment["user"],
            Service::GitLab => &comment["author"],
        };
        let url = format!("{}/user", self.request.api);
        let response = self.get(&url)?;
        // The token of a workflow belongs to an app, which GitHub refuses to describe as a user.
        if service == Service::GitHub && response.status == FORBIDDEN {
            return Ok(author["type"] == "Bot");
        }
        if !response.is_success() {
            bail!(
                "cannot ask {url} whose token this is: {}",
                response.complaint()
            );
        }
        Ok(author["id"] == response.body["id"])
    }

    fn get(&self, url: &str) -> Result<Response> {
        curl::send("GET", url, self.token, None)
    }
}

/// Puts the marker before the text, and keeps as many whole lines as fit.
fn body_within(marker: &str, text: &str, max_chars: usize) -> String {
    let whole = format!("{marker}\n{}", text.trim_end());
    if whole.chars().count() <= max_chars {
        return whole;
    }
    let noted = format!("{marker}\n{CUT_NOTICE}{text}");
    let fitting: String = noted.chars().take(max_chars).collect();
    let end = fitting.rfind('\n').unwrap_or(fitting.len());
    fitting[..end].trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_just_fits_is_whole() {
        assert_eq!(body_within("m", "é\né\n", 5), "m\né\né");
    }

    #[test]
    fn a_long_text_is_cut_at_the_end_of_a_line_and_says_so() {
        let max_chars = "m\n".len() + CUT_NOTICE.len() + "one\non".len();
        let body = body_within("m", &"one\n".repeat(100), max_chars);
        assert_eq!(body, format!("m\n{CUT_NOTICE}one"));
    }
}
