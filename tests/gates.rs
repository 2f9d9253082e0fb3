//! Gates, which fail a run whose coverage is too low.

use crate::support::{MEASURED_SHOP, Project};

/// Checks that the shop passes a gate at one figure, and fails it by name at the other.
#[track_caller]
fn check_gate(gate: &str, passing: u32, failing: u32) {
    MEASURED_SHOP
        .cov(&format!("report --{gate} {passing}"))
        .exits(0);
    MEASURED_SHOP
        .cov(&format!("report --{gate} {failing}"))
        .exits(1)
        .says(gate);
}

/// Returns the shop with a gate on lines that it passes, and a gate on functions that it fails.
fn gated_shop() -> Project {
    let project = Project::fixture("shop");
    project.append(
        "Cargo.toml",
        "[workspace.metadata.cov]\nfail-under = { lines = 50.5, functions = 90 } # ours\n",
    );
    project
}

#[test]
fn a_run_that_just_meets_a_gate_passes() {
    Project::fixture("shop")
        .cov("--fail-under-lines 86.84")
        .exits(0);
}

#[test]
fn a_failed_gate_gives_its_name_both_figures_and_where_to_look() {
    MEASURED_SHOP.cov("report --fail-under-lines 86.85").exits(1).says(
        "fail-under-lines: 86.84% (33/38 lines) is below 86.85%; cover 1 more\n  src/shipping.rs: 4 of 10",
    );
}

#[test]
fn the_worst_file_can_be_gated() {
    check_gate("fail-under-file-lines", 60, 61);
}

#[test]
fn functions_can_be_gated() {
    check_gate("fail-under-functions", 83, 84);
}

#[test]
fn the_number_of_uncovered_lines_can_be_gated() {
    check_gate("fail-uncovered-lines", 5, 4);
}

#[test]
fn a_gate_on_branches_fails_where_none_were_measured() {
    MEASURED_SHOP
        .cov("report --fail-under-branches 0")
        .exits(1)
        .says("no branches were measured");
}

#[test]
fn a_gate_above_100_percent_is_refused() {
    MEASURED_SHOP.cov("report --fail-under-lines 101").exits(2);
}

#[test]
fn a_filtered_run_skips_the_configured_gates() {
    gated_shop().cov("percentage").exits(0).says("skipped");
}

#[test]
fn a_filtered_run_cannot_ratchet() {
    gated_shop().cov("percentage --ratchet").exits(2);
}

#[test]
fn a_ratchet_raises_a_gate_and_never_lowers_one() {
    let project = gated_shop();
    project
        .cov("--ratchet")
        .exits(1)
        .says("fail-under-functions");
    let manifest = project.read("Cargo.toml");
    assert!(manifest.ends_with("fail-under = { lines = 86, functions = 90 } # ours\n"));
}

#[test]
fn a_flag_beats_a_configured_gate() {
    let project = gated_shop();
    project.cov("").exits(1);
    project.cov("report --fail-under-functions 80").exits(0);
}

#[test]
fn a_package_is_gated_by_itself() {
    let project = Project::fixture("awkward");
    project.append(
        "macros/Cargo.toml",
        "[package.metadata.cov]\nfail-under.lines = 60\n",
    );
    project
        .cov("")
        .exits(1)
        .says("fail-under-lines of package macros: 50.00%");
}

#[test]
fn a_bad_setting_names_its_line_before_anything_is_built() {
    for setting in [
        "fail-undr.lines = 1",
        "fail-under.line = 1",
        "fail-under.lines = -1",
        "exclude = ['a[']",
    ] {
        let project = Project::new("");
        project.append(
            "Cargo.toml",
            &format!("[workspace.metadata.cov]\n{setting}\n"),
        );
        project
            .cov("")
            .exits(2)
            .says("Cargo.toml:7")
            .omits("Compiling");
    }
}
