//! What the compiler has made, in a form that can be compared with an earlier build.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::llvm::ProgramCode;
use crate::profiles::FunctionIds;
use crate::system::paths;

/// The functions and the programs of one build.
pub(crate) struct BuiltCode {
    /// The build folder.
    pub(crate) folder: PathBuf,
    pub(crate) functions: FunctionIds,
    /// The fingerprints of the programs that have them, by [`binary_key`].
    pub(crate) programs: BTreeMap<String, ProgramCode>,
}

/// What a binary is called in the index, wherever its build folder is.
pub(crate) fn binary_key(binary: &Path, build_folder: &Path) -> String {
    paths::relative(binary, build_folder)
}
