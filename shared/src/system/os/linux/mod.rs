//! What only Linux offers: process trees through `/proc`, their stacks, and files in memory.

mod descendants;
mod frame;
mod memory_folder;
mod orphans;
mod stacks;
mod tree;
mod unwind;

pub(crate) use descendants::{descendants, is_running};
pub(crate) use memory_folder::memory_folder;
pub(crate) use orphans::Orphans;
pub(crate) use stacks::stacks;
pub(crate) use tree::{kill_tree, tree_memory};
