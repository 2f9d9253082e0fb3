//! A site that works from `file://`: some lists, a page for each file, a style sheet and a script.
//!
//! Every page but that of one test can be read without the script. Its parts are in `assets/`.

// The site, and what its pages share.
mod layout;
mod shown_file;
mod site;

// The lists.
mod baseline;
mod functions;
mod index;
mod list_page;
mod test_list;
mod tree;
mod unmeasured;

// The page of a file.
mod code;
mod listing;
mod page;
mod test_table;

pub use site::html;
