//! Applies the manifest's keys that say how to measure, wherever no flag has said it.

use crate::coverage::{MeasureKeys, Settings};
use crate::run::options::TestOptions;
use crate::system::Result;
use crate::workspace::{CargoOptions, Package, Workspace};

/// How a project asks to be measured: the keys `branch`, `doctests`, `all-features`, `features`
/// and `workspace`.
pub struct MeasureDefaults {
    keys: MeasureKeys,
}

impl MeasureDefaults {
    /// Reads the keys from `[workspace.metadata.cov]`.
    pub fn load(workspace: &Workspace) -> Result<Self> {
        let keys = Settings::load(workspace)?.measure_keys;
        Ok(Self { keys })
    }

    /// Whether to measure branches.
    pub fn branches(&self) -> bool {
        self.keys.branch
    }

    /// Whether to measure doctests. A choice of targets leaves them out, and so does a guard.
    pub fn doctests(&self, tests: &TestOptions) -> bool {
        self.keys.doctests && tests.cargo.includes_doctests() && tests.check_doctests().is_ok()
    }

    /// Selects the whole workspace if the key says so, unless the options name packages.
    pub fn choose_packages(&self, cargo: &mut CargoOptions, workspace: &mut Workspace) {
        if self.keys.workspace && !cargo.workspace && cargo.packages.is_empty() {
            cargo.workspace = true;
            for package in &mut workspace.packages {
                package.selected = true;
            }
        }
    }

    /// Turns the project's features on, unless the options say anything about features.
    ///
    /// Call it once the packages are chosen.
    pub fn choose_features(&self, cargo: &mut CargoOptions, workspace: &Workspace) {
        if !cargo.features.is_empty() {
            return;
        }
        if self.keys.all_features {
            cargo.features.push("--all-features".to_owned());
        }
        for list in &self.keys.features {
            for feature in list.split([' ', ',']) {
                if !feature.is_empty() && !is_only_of_other_members(feature, workspace) {
                    cargo.features.push(format!("--features={feature}"));
                }
            }
        }
    }
}

/// Cargo refuses a feature that no selected package has. One that no member has is left for cargo
/// to refuse, since it is a mistake.
fn is_only_of_other_members(feature: &str, workspace: &Workspace) -> bool {
    let mut owners = workspace
        .packages
        .iter()
        .filter(|package| takes_feature(package, feature))
        .peekable();
    owners.peek().is_some() && owners.all(|package| !package.selected)
}

/// Whether cargo takes `NAME` or `PACKAGE/NAME` for this package.
pub(crate) fn takes_feature(package: &Package, feature: &str) -> bool {
    let Some((owner, _)) = feature.split_once('/') else {
        return package.features.contains(feature);
    };
    let owner = owner.trim_end_matches('?');
    let mut dependencies = package.dependencies.iter();
    package.name == owner || dependencies.any(|it| it.rename.as_ref().unwrap_or(&it.name) == owner)
}
