//! The Markdown for a change: the verdict, and then only what the change touched or lost.

mod fitting;
mod page;
mod quotes;
mod verdict;

#[cfg(test)]
mod tests;

pub(super) use page::write;
