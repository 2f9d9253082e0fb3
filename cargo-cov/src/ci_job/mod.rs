//! The CI jobs that `cargo cov set-up` writes.

mod job;
mod repository;
mod service;

pub(crate) use job::CiJob;
pub(crate) use service::{Placement, Service};
