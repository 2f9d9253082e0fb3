//! A mock of the comments on request 7, after the REST documentation of GitHub ("Issue comments",
//! "Users") and of GitLab ("Notes", "Users").

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::server::{Request, serve};

/// A workflow's token on GitHub, and a project's on GitLab.
pub(super) const BOT_TOKEN: &str = "bot";
/// The token that GitHub gives the workflow of a fork.
pub(super) const READ_ONLY_TOKEN: &str = "read-only";
pub(super) const PERSONAL_TOKEN: &str = "personal";

const BOT: u64 = 1;
pub(super) const PERSON: u64 = 2;

const DEFAULT_PAGE_SIZE: usize = 20;
const MAX_PAGE_SIZE: usize = 100;

/// Where the two services differ.
pub(super) struct Api {
    comments: &'static str,
    comment_by_id: &'static str,
    update_method: &'static str,
    author_key: &'static str,
    max_chars: usize,
    describes_bots: bool,
}

pub(super) const GITHUB: Api = Api {
    comments: "/repos/owner/demo/issues/7/comments",
    comment_by_id: "/repos/owner/demo/issues/comments/",
    update_method: "PATCH",
    author_key: "user",
    max_chars: 65_536,
    describes_bots: false,
};

pub(super) const GITLAB: Api = Api {
    comments: "/projects/3/merge_requests/7/notes",
    comment_by_id: "/projects/3/merge_requests/7/notes/",
    update_method: "PUT",
    author_key: "author",
    max_chars: 1_000_000,
    describes_bots: true,
};

/// A comment's id is its position.
struct Comment {
    author: u64,
    body: String,
}

pub(super) struct Forge {
    pub(super) address: String,
    comments: Arc<Mutex<Vec<Comment>>>,
}

impl Forge {
    pub(super) fn start(api: Api) -> Self {
        let comments = Arc::new(Mutex::new(Vec::new()));
        let served = Arc::clone(&comments);
        let address = serve(move |request| {
            let (status, body) = api.answer(request, &mut served.lock().unwrap());
            (status, body.to_string().into_bytes())
        });
        Self { address, comments }
    }

    pub(super) fn add(&self, author: u64, body: &str) {
        let body = body.to_owned();
        self.comments.lock().unwrap().push(Comment { author, body });
    }

    pub(super) fn bodies(&self) -> Vec<String> {
        let comments = self.comments.lock().unwrap();
        comments.iter().map(|it| it.body.clone()).collect()
    }

    #[track_caller]
    pub(super) fn only_comment(&self) -> String {
        let [body] = self.bodies().try_into().unwrap();
        body
    }
}

impl Api {
    fn answer(&self, request: &Request, comments: &mut Vec<Comment>) -> (u16, Value) {
        let authorization = request.headers.get("authorization");
        let token = authorization.and_then(|value| value.strip_prefix("Bearer "));
        let user = match token {
            Some(BOT_TOKEN | READ_ONLY_TOKEN) => BOT,
            Some(PERSONAL_TOKEN) => PERSON,
            _ => return failure(401, "Bad credentials"),
        };
        let method = request.method.as_str();
        let target = request.target.as_str();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        match method {
            "GET" if path == "/user" && user == BOT && !self.describes_bots => forbidden(),
            "GET" if path == "/user" => (200, user_json(user)),
            "GET" if path == self.comments => (200, self.page(comments, query)),
            _ if token == Some(READ_ONLY_TOKEN) => forbidden(),
            _ => self.write(request, user, comments),
        }
    }

    fn page(&self, comments: &[Comment], query: &str) -> Value {
        let size = parameter(query, "per_page=").unwrap_or(DEFAULT_PAGE_SIZE);
        let size = size.min(MAX_PAGE_SIZE);
        let skipped = (parameter(query, "page=").unwrap_or(1) - 1) * size;
        let page = comments.iter().enumerate().skip(skipped).take(size);
        page.map(|(id, comment)| self.comment_json(id, comment))
            .collect()
    }

    /// A token that may write can edit the comments of others too.
    fn write(&self, request: &Request, author: u64, comments: &mut Vec<Comment>) -> (u16, Value) {
        let sent: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let is_json = request
            .headers
            .get("content-type")
            .is_some_and(|it| it == "application/json");
        let body = match sent["body"].as_str() {
            Some(body) if is_json && body.chars().count() <= self.max_chars => body.to_owned(),
            _ => return failure(422, "Validation Failed"),
        };
        if request.method == "POST" && request.target == self.comments {
            let id = comments.len();
            comments.push(Comment { author, body });
            return (201, self.comment_json(id, &comments[id]));
        }
        let id = request.target.strip_prefix(self.comment_by_id);
        match id.and_then(|id| id.parse::<usize>().ok()) {
            Some(id) if request.method == self.update_method && id < comments.len() => {
                comments[id].body = body;
                (200, self.comment_json(id, &comments[id]))
            }
            _ => failure(404, "Not Found"),
        }
    }

    fn comment_json(&self, id: usize, comment: &Comment) -> Value {
        json!({ "id": id, "body": comment.body, self.author_key: user_json(comment.author) })
    }
}

fn user_json(id: u64) -> Value {
    json!({ "id": id, "type": if id == BOT { "Bot" } else { "User" } })
}

fn parameter(query: &str, name: &str) -> Option<usize> {
    let value = query.split('&').find_map(|pair| pair.strip_prefix(name))?;
    value.parse().ok()
}

fn forbidden() -> (u16, Value) {
    failure(403, "Resource not accessible by integration")
}

fn failure(status: u16, message: &str) -> (u16, Value) {
    (status, json!({ "message": message }))
}
