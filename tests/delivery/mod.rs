//! Releases, installers, the GitHub Action and the GitLab job, against servers on this machine.

mod action;
mod comment;
mod forge;
mod gitlab_job;
mod install;
mod runner;
mod sample;
mod server;
