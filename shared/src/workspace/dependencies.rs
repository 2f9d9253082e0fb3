//! Adds dependencies to the packages that are measured, for `--dep-coverage`.

use std::collections::{BTreeSet, HashMap, HashSet};

use cargo_metadata::{Metadata, PackageId};

use super::cargo_config::CargoConfig;
use super::cargo_options::CargoOptions;
use super::compiler;
use super::metadata::{Workspace, run_metadata};
use super::package::{Package, is_product};
use crate::system::{InputError, Result};

#[derive(Debug, thiserror::Error)]
#[error("--dep-coverage: the workspace uses no package named `{name}`")]
struct UnknownDependency {
    name: String,
}

impl InputError for UnknownDependency {
    fn help(&self) -> Option<String> {
        Some("`cargo tree` lists them; an optional one needs its feature".to_owned())
    }
}

impl Workspace {
    /// Makes runs report the packages of these names, in place of the selected members.
    ///
    /// A name may be that of any package in the dependency graph, and stands for all its versions.
    pub fn measure_dependencies(&mut self, names: &[String], options: &CargoOptions) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let metadata = read_graph(&self.without_links(options))?;
        let mut named = Vec::new();
        for name in names {
            let packages = metadata.packages.iter();
            let versions: Vec<_> = packages.filter(|it| is_named(&it.name, name)).collect();
            if versions.is_empty() {
                return Err(UnknownDependency { name: name.clone() }.into());
            }
            named.extend(versions);
        }

        // Generic and inline functions are compiled in the crate that uses them, and are counted
        // only if that one is instrumented too.
        let instrumented = with_users(named.iter().map(|package| &package.id), &metadata);
        for package in &metadata.packages {
            if instrumented.contains(&package.id) && self.package(&package.id).is_none() {
                self.packages.push(as_dependency(package));
            }
        }
        let names = named.iter().map(|package| package.name.to_string());
        self.measured_dependencies = BTreeSet::from_iter(names);
        Ok(())
    }
}

/// A crate's name has `_` where its package's has `-`, and users write either.
fn is_named(package: &str, name: &str) -> bool {
    package.replace('-', "_") == name.replace('-', "_")
}

/// Asks cargo for the packages of this build's platforms, so that it downloads no others.
fn read_graph(options: &CargoOptions) -> Result<Metadata> {
    let config = CargoConfig::load(options)?;
    let description = compiler::description(&config)?;
    let mut platforms = options.triples.clone();
    for setting in config.joined(&["build", "target"]) {
        platforms.extend(setting.targets());
    }
    let mut lines = description.lines();
    platforms.extend(lines.find_map(|line| line.strip_prefix("host: ").map(str::to_owned)));

    let mut args = options.features.clone();
    for platform in platforms {
        args.push(format!("--filter-platform={platform}"));
    }
    run_metadata(&args, options)
}

/// These packages, and all that depend on one of them, however indirectly.
fn with_users<'a>(
    packages: impl Iterator<Item = &'a PackageId>,
    metadata: &'a Metadata,
) -> HashSet<&'a PackageId> {
    let mut users: HashMap<&PackageId, Vec<&PackageId>> = HashMap::new();
    for node in metadata.resolve.iter().flat_map(|graph| &graph.nodes) {
        for dependency in &node.dependencies {
            users.entry(dependency).or_default().push(&node.id);
        }
    }
    let mut found = HashSet::new();
    let mut waiting = Vec::from_iter(packages);
    while let Some(package) = waiting.pop() {
        if found.insert(package) {
            waiting.extend(users.remove(package).unwrap_or_default());
        }
    }
    found
}

/// Cargo builds only the library and the build script of a dependency.
fn as_dependency(package: &cargo_metadata::Package) -> Package {
    let mut dependency = Package::of(package);
    dependency.is_member = false;
    dependency.metadata = serde_json::Value::Null;
    dependency
        .targets
        .retain(|target| target.is_custom_build() || (is_product(target) && !target.is_bin()));
    dependency
}
