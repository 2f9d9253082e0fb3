//! Which gates apply to a report, given the flags and the settings.

use super::gate::{Bound, Failure, Gate};
use super::metric::Metric;
use super::report::Report;
use super::settings::{Caps, Floors, Scope, Settings};
use crate::system::Host;

impl Report<'_> {
    /// Checks the gates that were given as flags, and then the configured ones.
    ///
    /// A flag replaces the workspace's gate of the same name.
    pub fn failed_gates(
        &self,
        floors: Floors,
        caps: Caps,
        settings: &Settings,
        host: &dyn Host,
    ) -> Vec<Failure> {
        let mut gates = gates_from(floors, caps, None);
        let mut is_any_skipped = false;
        for gate in configured_gates(self, settings, &gates) {
            if self.run.partial && !settings.gates_partial_run(gate.package.as_deref()) {
                is_any_skipped = true;
            } else {
                gates.push(gate);
            }
        }
        if is_any_skipped {
            host.note(
                "the gates in Cargo.toml are skipped, because not all tests were run; \
                 --gate-partial or `gate-partial = true` keeps them on",
            );
        }
        gates.iter().filter_map(|gate| gate.check(self)).collect()
    }
}

/// The gates of the settings that apply to a report, and that no flag replaces.
fn configured_gates(report: &Report<'_>, settings: &Settings, flags: &[Gate]) -> Vec<Gate> {
    let mut gates = Vec::new();
    for scope in &settings.scopes {
        for gate in gates_of_scope(scope, report) {
            let is_replaced = flags.iter().any(|flag| flag.name() == gate.name());
            let lacks_diff = gate.metric == Metric::Diff && report.diff_base.is_none();
            let lacks_baseline = gate.needs_baseline() && report.comparison.is_none();
            if !is_replaced && !lacks_diff && !lacks_baseline {
                gates.push(gate);
            }
        }
    }
    gates
}

/// The gates of one table. There are none if it belongs to a package that was not measured.
pub(super) fn gates_of_scope(scope: &Scope, report: &Report<'_>) -> Vec<Gate> {
    let package = scope.package.as_deref();
    if package.is_some_and(|package| !report.packages.contains(package)) {
        return Vec::new();
    }
    // The workspace's floors are not meant for its dependencies.
    let members = &report.run.provenance.seen.members;
    let has_only_dependencies = !report.run.packages.is_empty()
        && !members.is_empty()
        && members.is_disjoint(&report.run.packages);
    if has_only_dependencies {
        return Vec::new();
    }
    let caps = Caps {
        unmeasured: scope.table.fail_unmeasured,
        lost_lines: scope.table.fail_lost_lines,
        drop: scope.table.fail_drop,
        ..scope.table.fail_uncovered
    };
    gates_from(scope.table.fail_under, caps, package)
}

/// Makes a gate of each floor and each cap that is set.
fn gates_from(floors: Floors, caps: Caps, package: Option<&str>) -> Vec<Gate> {
    let bounds = [
        (Metric::Lines, floors.lines.map(Bound::Floor)),
        (Metric::Functions, floors.functions.map(Bound::Floor)),
        (Metric::Regions, floors.regions.map(Bound::Floor)),
        (Metric::Branches, floors.branches.map(Bound::Floor)),
        (Metric::FileLines, floors.file_lines.map(Bound::Floor)),
        (Metric::Diff, floors.diff.map(Bound::Floor)),
        (Metric::Diff, caps.unmeasured.then_some(Bound::Measured)),
        (Metric::Lines, caps.lines.map(Bound::Cap)),
        (Metric::Functions, caps.functions.map(Bound::Cap)),
        (Metric::Regions, caps.regions.map(Bound::Cap)),
        (Metric::Lines, caps.lost_lines.map(Bound::LostLines)),
        (Metric::Lines, caps.drop.map(Bound::Drop)),
    ];
    let mut gates = Vec::new();
    for (metric, bound) in bounds {
        if let Some(bound) = bound {
            gates.push(Gate {
                metric,
                bound,
                package: package.map(str::to_owned),
            });
        }
    }
    gates
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::Percent;
    use crate::coverage::testing::{
        full_report, package_scope, run_with_lines, settings, workspace_scope,
    };

    /// Checks which configured gates apply to a run of the package `a`, with no `--diff`.
    fn check(scope: Scope, flags: Floors, expected: &[&str]) {
        let run = run_with_lines(&[("a/x.rs", &[1])]);
        let flags = gates_from(flags, Caps::default(), None);
        let gates = configured_gates(&full_report(&run), &settings([scope]), &flags);
        assert_eq!(gates.iter().map(Gate::name).collect::<Vec<_>>(), expected);
    }

    fn lines_flag() -> Floors {
        Floors {
            lines: Some(Percent::whole(1)),
            ..Floors::default()
        }
    }

    #[test]
    fn a_flag_replaces_only_the_workspace_gate_of_its_name() {
        let table = "fail-under = { lines = 9, regions = 9 }\nfail-uncovered = { lines = 9 }";
        check(
            workspace_scope(table),
            lines_flag(),
            &["fail-under-regions", "fail-uncovered-lines"],
        );
    }

    #[test]
    fn a_flag_does_not_replace_the_gate_of_a_package() {
        check(
            package_scope("a", "fail-under.lines = 9"),
            lines_flag(),
            &["fail-under-lines of package a"],
        );
    }

    #[test]
    fn the_gates_of_a_package_that_was_not_measured_are_skipped() {
        let scope = package_scope("b", "fail-under.lines = 9");
        check(scope, Floors::default(), &[]);
    }

    #[test]
    fn the_floor_for_changed_lines_is_skipped_without_a_diff() {
        let scope = workspace_scope("fail-under.diff = 9");
        check(scope, Floors::default(), &[]);
    }
}
