use crate::support::Project;

#[test]
fn a_failed_gate_gives_its_name_both_figures_and_where_to_look() {
    let project = Project::fixture("shop");
    project.cov("--fail-under-lines 86.84").exits(0);
    let failed = project.cov("report --fail-under-lines 86.85").exits(1);
    failed.says("fail-under-lines: 86.84% (33/38 lines) is below 86.85%; cover 1 more\n  src/shipping.rs: 4 of 10");
    for (gate, passing, failing) in [
        ("under-file-lines", 60, 61),
        ("under-functions", 83, 84),
        ("uncovered-lines", 5, 4),
    ] {
        project
            .cov(&format!("report --fail-{gate} {passing}"))
            .exits(0);
        project
            .cov(&format!("report --fail-{gate} {failing}"))
            .exits(1)
            .says(gate);
    }
    project
        .cov("report --fail-under-branches 0")
        .exits(1)
        .says("no branches were measured");
    project.cov("report --fail-under-lines 101").exits(2);
}

#[test]
fn configured_gates_apply_to_whole_runs_and_only_ever_rise() {
    let project = Project::fixture("shop");
    project.append(
        "Cargo.toml",
        "[workspace.metadata.cov]\nfail-under = { lines = 50.5, functions = 90 } # ours\n",
    );
    project.cov("percentage").exits(0).says("skipped");
    project.cov("percentage --ratchet").exits(2);
    project
        .cov("--ratchet")
        .exits(1)
        .says("fail-under-functions");
    assert!(
        project
            .read("Cargo.toml")
            .ends_with("fail-under = { lines = 86, functions = 90 } # ours\n")
    );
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
