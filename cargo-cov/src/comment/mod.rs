//! The one comment that is kept up to date on a pull request or a merge request.

mod curl;
mod request;
mod thread;

pub(crate) use request::Request;
pub(crate) use thread::{Posted, Thread};
