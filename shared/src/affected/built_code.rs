//! What the compiler has made, in a form that can be compared with an earlier build.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::build::Suite;
use crate::llvm::ProgramCode;
use crate::profiles::FunctionIds;
use crate::system::{Digest, paths};

/// The functions and the programs of one build.
pub(crate) struct BuiltCode {
    pub(crate) keys: BinaryKeys,
    pub(crate) functions: FunctionIds,
    /// The fingerprints of the programs that have them, by their keys.
    pub(crate) programs: BTreeMap<String, ProgramCode>,
    /// For the same programs, what their fingerprints leave out: the published libraries that they
    /// link, and the linker's options.
    pub(crate) links: BTreeMap<String, Digest>,
}

/// What binaries are called in the index, and to the user.
///
/// A test binary goes by its suite, since its file has a new name after any change of a version.
/// Any other goes by its path in the build folder.
pub(crate) struct BinaryKeys {
    build_folder: PathBuf,
    suite_ids: HashMap<PathBuf, String>,
}

impl BinaryKeys {
    pub(crate) fn new(build_folder: &Path, suites: &[Suite]) -> Self {
        let mut suite_ids = HashMap::new();
        for suite in suites {
            if let Some(executable) = &suite.executable {
                suite_ids.insert(executable.clone(), suite.id.clone());
            }
        }
        Self {
            build_folder: build_folder.to_owned(),
            suite_ids,
        }
    }

    pub(crate) fn of(&self, binary: &Path) -> String {
        match self.suite_ids.get(binary) {
            Some(id) => id.clone(),
            None => paths::relative(binary, &self.build_folder),
        }
    }
}
