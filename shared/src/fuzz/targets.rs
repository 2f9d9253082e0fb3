//! The list of the fuzz targets, and the files that they start from.

use std::path::{Path, PathBuf};

use super::{coverage, llvm, snapshot, source};
use crate::guard::fuzz_http;
use crate::system::files;

/// A fuzz target. It returns `None` for input that its parser refuses.
pub type Target = fn(&[u8]) -> Option<()>;

/// Every target, with the name that `fuzz/run` knows it by.
pub const TARGETS: [(&str, Target); 13] = [
    ("profile", llvm::profile),
    ("mapping", llvm::mapping),
    ("counter-table", llvm::counter_table),
    ("saved-run", coverage::saved_run),
    ("index", coverage::index),
    ("pending", snapshot::pending),
    ("journal", snapshot::journal),
    ("diff", snapshot::diff),
    ("source", source::source),
    ("lcov", coverage::lcov),
    ("http", fuzz_http),
    ("mismatches", snapshot::mismatches),
    ("object-code", llvm::object_code),
];

const SEED_FOLDERS: [&str; 3] = ["fixtures/llvm", "fixtures/released/1", "fuzz/seeds"];

/// The files that every target starts from. Each target uses those that it can read.
pub fn seeds() -> Vec<PathBuf> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    SEED_FOLDERS
        .iter()
        .flat_map(|folder| files::entries(&repository.join(folder)))
        .collect()
}
