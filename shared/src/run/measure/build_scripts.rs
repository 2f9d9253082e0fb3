//! What the build scripts ran, for `--include-build-script`.

use std::path::PathBuf;

use crate::build::Instrumented;
use crate::llvm::Binary;
use crate::profiles::{CounterSums, build_scripts_below};
use crate::system::{Result, files};

/// Reads the last run of each script, with a warning for each that left no profile.
pub(super) fn sums_of(scripts: &[PathBuf], instrumented: &Instrumented) -> Result<CounterSums> {
    let mut total = CounterSums::default();
    for script in scripts {
        let bytes = files::map(script)?;
        let build_id = Binary::parse(&bytes).ok().and_then(|it| it.build_id());
        let sums = match build_id {
            Some(id) => CounterSums::read(&instrumented.script_profiles().of(&id))?,
            None => CounterSums::default(),
        };
        if sums.profiles_found == 0 {
            total.losses.insert(format!(
                "the build script {} left no profile, so what it ran is not counted",
                script.display()
            ));
        }
        total.add(sums);
    }
    Ok(total)
}

/// Takes the scripts' profiles out of those of the user's own commands, and returns the scripts.
///
/// A script that is not measured writes one too, if it uses a member.
pub(super) fn set_apart(instrumented: &Instrumented) -> Result<Vec<PathBuf>> {
    let scripts = build_scripts_below(&instrumented.folder);
    let ids: Vec<_> = scripts.iter().flat_map(|it| &it.build_id).collect();
    instrumented
        .script_profiles()
        .keep(&instrumented.loose_profiles(), |id| ids.contains(&id))?;
    Ok(scripts.into_iter().map(|script| script.path).collect())
}
