//! Fits today's cargo options to an older revision, which may lack what they name.

use std::path::{Path, PathBuf};

use crate::run::measure::takes_feature;
use crate::system::{IoContext, Result, files, os, paths};
use crate::workspace::{CargoOptions, Workspace};

/// The flags that name one target each.
const TARGET_FLAGS: [&str; 4] = ["--bin=", "--example=", "--test=", "--bench="];

/// The manifest that cargo starts from, by its path in the repository.
pub(super) fn starting_manifest(cargo: &CargoOptions, workspace: &Workspace) -> Result<PathBuf> {
    let start = cargo.manifest_path.as_deref().unwrap_or(Path::new("."));
    let start = paths::normalize(&std::path::absolute(start).during("find", start)?);
    let mut manifests = start.ancestors().map(|folder| folder.join("Cargo.toml"));
    let nearest = manifests.find(|manifest| manifest.is_file());
    let root_manifest = workspace.root.join("Cargo.toml");
    let given = nearest.unwrap_or_else(|| root_manifest.clone());
    let real = os::real_path(&given, None);
    for manifest in [given, real, root_manifest] {
        if let Ok(relative) = manifest.strip_prefix(&workspace.repository) {
            return Ok(relative.to_owned());
        }
    }
    Ok(PathBuf::from("Cargo.toml"))
}

/// Gives a revision that commits no lock file today's, so that its dependencies are the same.
pub(super) fn lend_lock_file(
    cargo: &mut CargoOptions,
    today: &Workspace,
    older: &Workspace,
) -> Result<()> {
    let path = older.root.join("Cargo.lock");
    if path.exists() {
        return Ok(());
    }
    if let Some(bytes) = files::read_if_present(&today.root.join("Cargo.lock"))? {
        files::write_file(&path, &bytes)?;
    }
    cargo.general.retain(|flag| flag != "--locked");
    for flag in &mut cargo.general {
        if flag == "--frozen" {
            "--offline".clone_into(flag);
        }
    }
    Ok(())
}

/// Drops the packages, targets and features that the change has added.
///
/// It returns whether anything is left to measure.
pub(super) fn drop_what_is_new(cargo: &mut CargoOptions, older: &Workspace) -> bool {
    let selected = Vec::from_iter(older.packages.iter().filter(|package| package.selected));
    if !cargo.packages.is_empty() {
        cargo.packages = selected.iter().map(|it| it.name.clone()).collect();
    }

    let had_targets = !cargo.targets.is_empty();
    cargo.targets.retain(|flag| {
        let Some(name) = TARGET_FLAGS.iter().find_map(|it| flag.strip_prefix(it)) else {
            return true;
        };
        let mut targets = selected.iter().flat_map(|package| &package.targets);
        name.contains(['*', '?', '[']) || targets.any(|target| target.name == name)
    });

    for flag in std::mem::take(&mut cargo.features) {
        let Some(list) = flag.strip_prefix("--features=") else {
            cargo.features.push(flag);
            continue;
        };
        for feature in list.split([' ', ',']) {
            if selected.iter().any(|it| takes_feature(it, feature)) {
                cargo.features.push(format!("--features={feature}"));
            }
        }
    }
    let has_lost_its_targets = had_targets && cargo.targets.is_empty();
    !selected.is_empty() && !has_lost_its_targets
}
