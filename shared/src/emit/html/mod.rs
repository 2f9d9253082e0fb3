//! A site that works from `file://`: an index, a page for each file, a style sheet and a script.

mod index;
mod layout;
mod listing;
mod page;
mod site;
mod test_table;
mod tree;

pub use site::html;
