//! The subcommands. Those that share their arguments share a file, and `dispatch` lists them all.

mod audit;
mod decide;
mod diff;
mod dispatch;
mod import_run;
mod list;
mod prune;
mod review;
mod show;
mod test;
mod undo;

pub(crate) use dispatch::run;
