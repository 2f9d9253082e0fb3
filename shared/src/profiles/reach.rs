//! Works out which compilations reach each source file, and under which `cfg`s.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use cargo_metadata::Target;

use super::module_tree::Module;
use crate::build::Compilations;
use crate::coverage::{Obstacle, Reason};
use crate::source::{CfgOption, Configuration, Predicate, Truth};
use crate::system::files;
use crate::workspace::{Package, TargetKind, Workspace};

/// The way from the root of a target to a file, in one compilation.
#[derive(Clone)]
pub(super) struct Route<'a> {
    package: &'a Package,
    pub(super) target: &'a Target,
    /// For a target that was not built, this is that of another target of its package.
    configuration: &'a Configuration,
    is_built: bool,
    /// The predicates on the `mod`s along the way.
    predicates: Vec<&'a Predicate>,
}

/// The routes to each file. Each compilation gives only its best.
pub(super) type Routes<'a> = HashMap<&'a Path, Vec<Route<'a>>>;

/// Follows the modules of every target, whether it was built or not.
pub(super) fn find_routes<'a>(
    workspace: &'a Workspace,
    modules: &'a HashMap<PathBuf, Module>,
    compilations: &'a Compilations,
) -> Routes<'a> {
    let mut by_root: HashMap<&Path, Vec<&Configuration>> = HashMap::new();
    for compilation in &compilations.all {
        let configurations = by_root.entry(&compilation.root).or_default();
        configurations.push(&compilation.configuration);
    }
    let root_of = |target: &Target| files::resolve_dots(target.src_path.as_ref());

    let mut routes = Routes::new();
    for package in &workspace.packages {
        let built = |target| by_root.get(&*root_of(target));
        let of_package = package.targets.iter().find_map(built);
        let stand_in = [of_package.map_or(&Configuration::Unknown, |all| all[0])];
        for target in &package.targets {
            let configurations = built(target);
            for &configuration in configurations.map_or(&stand_in[..], Vec::as_slice) {
                let start = Route {
                    package,
                    target,
                    configuration,
                    is_built: configurations.is_some(),
                    predicates: Vec::new(),
                };
                for (path, route) in follow(&root_of(target), start, modules) {
                    routes.entry(path).or_default().push(route);
                }
            }
        }
    }
    routes
}

/// Finds the best route to each file below a root.
///
/// A file is visited again only by a better route, so this ends even where modules form a loop.
fn follow<'a>(
    root: &Path,
    start: Route<'a>,
    modules: &'a HashMap<PathBuf, Module>,
) -> HashMap<&'a Path, Route<'a>> {
    let mut best: HashMap<&Path, Route<'_>> = HashMap::new();
    let mut waiting = vec![(root, start)];
    while let Some((path, route)) = waiting.pop() {
        let Some((path, module)) = modules.get_key_value(path) else {
            continue;
        };
        let known = best.get(path.as_path());
        if known.is_some_and(|known| known.truth(&[]) >= route.truth(&[])) {
            continue;
        }
        for child in &module.children {
            let mut onward = route.clone();
            let predicates = module.outline.conditions.predicates(child.nesting);
            onward.predicates.extend(predicates);
            waiting.push((&child.path, onward));
        }
        best.insert(path, route);
    }
    best
}

impl Route<'_> {
    /// Whether this route compiled the code that is under `within` in its file.
    pub(super) fn truth(&self, within: &[&Predicate]) -> Truth {
        if !self.is_built {
            return Truth::No;
        }
        let predicates = self.predicates.iter().chain(within);
        self.configuration.judge_all(predicates.copied())
    }

    /// Whether other features could make this route compile more. The user may have chosen other targets.
    pub(super) fn depends_on_features(&self) -> bool {
        self.is_built || !self.target.required_features.is_empty()
    }

    /// The same route, once regions have shown that its file was compiled.
    pub(super) fn proven(&self) -> Self {
        // Where the regions belie the configuration, nothing else is judged by it.
        let configuration = match self.truth(&[]) {
            Truth::No => &Configuration::Unknown,
            Truth::Maybe | Truth::Yes => self.configuration,
        };
        Self {
            configuration,
            is_built: true,
            predicates: Vec::new(),
            ..*self
        }
    }

    /// Says what kept this route from the code that is under `within` in its file.
    pub(super) fn reason(&self, within: &[&Predicate]) -> Reason {
        let required = self.target.required_features.iter();
        let mut needed: Vec<_> = required
            .map(|it| Predicate::Option(CfgOption::feature(it)))
            .collect();
        let may_lack_features = self.configuration.judge_all(&needed) != Truth::Yes;
        let on_the_way: Vec<_> = self.predicates.iter().chain(within).copied().collect();
        needed.extend(on_the_way.iter().copied().cloned());

        // A predicate that is in doubt is blamed only if none is known to fail.
        let worst = self.configuration.judge_all(on_the_way.iter().copied());
        let blamed = |predicates: &[&Predicate]| {
            let mut blamed: Vec<_> = predicates.iter().copied().cloned().collect();
            blamed.retain(|it| worst != Truth::Yes && self.configuration.judge(it) == worst);
            (!blamed.is_empty()).then(|| Predicate::all(blamed).to_string())
        };
        let is_unknown = *self.configuration == Configuration::Unknown;
        let obstacle = if !self.is_built {
            self.not_built()
        } else if let Some(cfg) = blamed(&self.predicates) {
            Obstacle::ModuleOff { cfg }
        } else if let Some(cfg) = blamed(within) {
            Obstacle::SwitchedOff { cfg }
        } else if is_unknown && may_lack_features {
            self.not_built()
        } else {
            Obstacle::NoCounters
        };

        let mut declared = self.package.features.clone();
        // A target may require a feature of a dependency.
        declared.extend(self.target.required_features.iter().cloned());
        if self.is_built && !is_unknown {
            needed.drain(..self.target.required_features.len());
        }
        let features = self
            .configuration
            .change_for(&Predicate::All(needed), &declared);
        Reason { obstacle, features }
    }

    fn not_built(&self) -> Obstacle {
        let kind = TargetKind::of(self.target).name();
        Obstacle::TargetNotBuilt {
            target: format!("{kind} `{}`", self.target.name),
        }
    }
}
