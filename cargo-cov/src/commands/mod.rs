//! The subcommands. Each has a file of its own, and `dispatch` lists them all.

mod audit;
mod clean;
mod dispatch;
mod exec;
mod nextest;
mod post_comment;
mod report;
mod run;
mod set_up;
mod show_env;
mod test;
mod who;

pub(crate) use dispatch::run;
