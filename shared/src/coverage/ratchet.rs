//! Which configured floors can rise to today's figures, and how their manifests then read.

use super::gate::{Bound, Gate};
use super::gate_selection::gates_of_scope;
use super::metric::Metric;
use super::ratio::{Percent, Ratio};
use super::report::Report;
use super::settings::{Scope, Settings};
use crate::system::text::without_bom;

/// A floor in a manifest, and what `--ratchet` should do with it.
pub(crate) struct ConfiguredFloor<'a> {
    pub(crate) scope: &'a Scope,
    /// The floor's key in `fail-under`.
    pub(crate) key: &'static str,
    pub(crate) current: Percent,
    pub(crate) step: RatchetStep,
}

/// What `--ratchet` should do with one floor.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum RatchetStep {
    /// Today's figure is no higher than the floor.
    Keep,
    /// The figure is higher, but the floor is the workspace's and not every package was measured.
    KeepUntilAllAreMeasured,
    /// The floor rises to this whole percentage.
    RaiseTo(u64),
}

impl Report<'_> {
    /// Decides on each configured floor that `--ratchet` looks after.
    pub(crate) fn plan_ratchet<'s>(&self, settings: &'s Settings) -> Vec<ConfiguredFloor<'s>> {
        let all_are_measured = self.packages.is_superset(&settings.default_packages);
        let mut floors = Vec::new();
        for scope in &settings.scopes {
            for gate in gates_of_scope(scope, self) {
                let Bound::Floor(current) = gate.bound else {
                    continue;
                };
                // What one change covers says nothing about the next.
                if gate.metric == Metric::Diff {
                    continue;
                }
                let figure = highest_floor_met(&gate, self);
                let step = if Percent::whole(figure) <= current {
                    RatchetStep::Keep
                } else if scope.package.is_none() && !all_are_measured {
                    RatchetStep::KeepUntilAllAreMeasured
                } else {
                    RatchetStep::RaiseTo(figure)
                };
                floors.push(ConfiguredFloor {
                    scope,
                    key: gate.metric.key(),
                    current,
                    step,
                });
            }
        }
        floors
    }
}

/// The highest whole percentage at which the report would pass the gate.
fn highest_floor_met(gate: &Gate, report: &Report<'_>) -> u64 {
    let files = gate.file_ratios(report);
    let ratios = files.iter().map(|file| file.ratio);
    match gate.metric {
        Metric::FileLines => ratios.map(Ratio::whole_percent).min().unwrap_or(0),
        _ => ratios.sum::<Ratio>().whole_percent(),
    }
}

impl ConfiguredFloor<'_> {
    /// The text of the manifest with this floor set to `percent`, and no other byte changed.
    ///
    /// Returns `None` if the text does not hold the floor.
    pub(crate) fn set_in(&self, manifest: &str, percent: u64) -> Option<String> {
        let toml = without_bom(manifest);
        let bom_size = manifest.len() - toml.len();
        let section = match self.scope.package {
            Some(_) => "package",
            None => "workspace",
        };
        let document = toml_edit::Document::parse(toml).ok()?;
        let mut item = document.as_item();
        for key in [section, "metadata", "cov", "fail-under", self.key] {
            item = item.get(key)?;
        }
        let number = item.span()?;
        let before = &manifest[..bom_size + number.start];
        let after = &toml[number.end..];
        Some(format!("{before}{percent}{after}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::{
        full_report, package_scope, run_with_lines, settings, workspace_scope,
    };

    const A: (&str, &[u64]) = ("a/x.rs", &[1, 1, 0]);
    const B: (&str, &[u64]) = ("b/y.rs", &[1, 1]);

    fn check(files: &[(&str, &[u64])], scope: Scope, expected: &[RatchetStep]) {
        let run = run_with_lines(files);
        let settings = settings([scope]);
        let floors = full_report(&run).plan_ratchet(&settings);
        let steps: Vec<_> = floors.into_iter().map(|floor| floor.step).collect();
        assert_eq!(steps, expected);
    }

    fn with_lines_at_80(manifest: &str) -> Option<String> {
        let floor = ConfiguredFloor {
            scope: &workspace_scope(""),
            key: "lines",
            current: Percent::whole(0),
            step: RatchetStep::RaiseTo(80),
        };
        floor.set_in(manifest, 80)
    }

    #[test]
    fn a_floor_rises_to_the_figure_rounded_down() {
        let scope = package_scope("a", "fail-under.lines = 10");
        check(&[A], scope, &[RatchetStep::RaiseTo(66)]);
    }

    #[test]
    fn a_floor_never_falls() {
        let scope = workspace_scope("fail-under.lines = 90");
        check(&[A, B], scope, &[RatchetStep::Keep]);
    }

    #[test]
    fn the_floor_for_each_file_rises_to_the_lowest_file() {
        let scope = workspace_scope("fail-under.file-lines = 10");
        check(&[A, B], scope, &[RatchetStep::RaiseTo(66)]);
    }

    #[test]
    fn the_floor_of_the_workspace_waits_for_all_packages() {
        let scope = workspace_scope("fail-under.lines = 10");
        check(&[B], scope, &[RatchetStep::KeepUntilAllAreMeasured]);
    }

    #[test]
    fn caps_and_the_floor_for_changed_lines_are_left_alone() {
        let scope = workspace_scope("fail-under.diff = 10\nfail-uncovered.lines = 10");
        check(&[A, B], scope, &[]);
    }

    #[test]
    fn only_the_number_changes_in_the_manifest() {
        let manifest = "\u{feff}[workspace.metadata.cov]\r\nfail-under = {lines= 7.5 } # why\r\n";
        assert_eq!(
            with_lines_at_80(manifest),
            Some(manifest.replace("7.5", "80"))
        );
    }

    #[test]
    fn a_manifest_that_has_lost_the_floor_is_not_changed() {
        assert_eq!(with_lines_at_80("[workspace]\n"), None);
    }
}
