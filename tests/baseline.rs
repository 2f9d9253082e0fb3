//! `--baseline` compares a run with a saved run, an lcov file or a revision.

use std::sync::LazyLock;

use crate::support::Project;

const SIGN: &str = r#"pub fn sign(n: i8) -> &'static str {
    if n < 0 {
        "negative"
    } else {
        "positive"
    }
}
"#;

const PLUS: &str = "#[test] fn plus() { sign::sign(1); }\n";
const MINUS: &str = "#[test] fn minus() { sign::sign(-1); }\n";

/// Where "negative" is after [`drop_a_test_and_move_its_code`].
const LOST: &str = "src/signs.rs:5";

/// A project with its baselines in `out`, changed and then measured. Tests may only report from it.
static MEASURED: LazyLock<Project> = LazyLock::new(|| {
    let project = committed().shared_between_tests();
    project
        .cov("--per-test --save=out/main.cov --lcov=out/main.info")
        .exits(0);
    project
        .cov("report --ignore-filename-regex sign --save=out/narrow.cov")
        .exits(0);
    drop_a_test_and_move_its_code(&project);
    project.commit();
    project.append("Cargo.toml", "[features]\nextra = []\n");
    project.cov("--per-test --features extra").exits(0);
    project
});

fn committed() -> Project {
    let project = Project::new(&format!("pub mod sign;\npub mod steady;\n{PLUS}{MINUS}"));
    project.write("src/sign.rs", SIGN);
    project.write("src/steady.rs", "pub fn never() {}\n");
    project.commit();
    project.run("git switch -qc topic").exits(0);
    project
}

fn drop_a_test_and_move_its_code(project: &Project) {
    project.edit("src/lib.rs", MINUS, "");
    project.edit("src/lib.rs", "mod sign;", "mod signs;");
    project.edit("src/lib.rs", "sign::", "signs::");
    project.run("git mv src/sign.rs src/signs.rs").exits(0);
    project.edit("src/signs.rs", "pub fn", "// One.\n// Two.\npub fn");
}

#[test]
fn a_lost_line_is_named_where_it_is_now_with_the_test_that_ran_it() {
    let ran = MEASURED
        .cov("report --baseline out/main.cov")
        .exits(0)
        .says("was run by `demo minus` (not in this run)")
        .says("src/signs.rs (was src/sign.rs)  100.00% (5/5)  80.00% (4/5)  -20.00");
    assert!(ran.stdout.contains(LOST), "{}", ran.stdout);
    assert!(ran.stdout.ends_with(
        "1 line lost, 0 gained, down 16.67 points from 83.33% (5/6 lines)\n\
         coverage: 66.67% (4/6 lines)\n"
    ));
}

#[test]
fn the_lines_of_an_lcov_file_are_followed_from_the_text_that_git_has() {
    MEASURED
        .cov("report --baseline out/main.info")
        .exits(0)
        .says(LOST)
        .says("1 line lost, 0 gained");
}

#[test]
fn each_gate_fails_only_past_its_limit() {
    let gated = |gates| MEASURED.cov(&format!("report --baseline out/main.cov {gates}"));
    gated("--fail-lost-lines 1 --fail-drop 16.67").exits(0);
    gated("--fail-drop 16.66")
        .exits(1)
        .says("fell 16.67 points");
    let ran = gated("--fail-lost-lines 0").exits(1);
    assert!(ran.stderr.contains(LOST), "{}", ran.stderr);
}

#[test]
fn other_features_and_exclusions_are_told_of_and_todays_exclusions_hold() {
    MEASURED
        .cov("report --baseline out/narrow.cov")
        .says("different features: the default ones then, `--features=extra` now")
        .says("different exclusions: only then `--ignore-filename-regex sign`")
        .says("from 83.33% (5/6 lines)");
}

#[test]
fn the_comment_has_the_verdict_and_links_to_the_lost_code() {
    let head = MEASURED.run("git rev-parse HEAD").stdout;
    let link = format!("shop/till/blob/{}/src/signs.rs#L5)", head.trim());
    let ran = MEASURED
        .run(
            "GITHUB_REPOSITORY=shop/till cargo cov report --baseline out/main.cov \
             --fail-lost-lines 0 --markdown",
        )
        .exits(1)
        .says(&link);
    let comment = ran.stdout;
    assert!(comment.starts_with("## ❌ Coverage: 1 gate failed, 1 line lost\n"));
    assert!(comment.contains("5 |         \"negative\""), "{comment}");
    assert!(!comment.contains("steady"), "{comment}");
}

#[test]
fn a_baseline_that_cannot_be_used_is_refused_before_any_build() {
    MEASURED
        .cov("--baseline out/gone.cov")
        .exits(2)
        .says("`out/gone.cov`: it is neither a file nor a revision")
        .omits("Finished");
    MEASURED
        .cov("--baseline Cargo.toml")
        .exits(2)
        .says("neither a saved run nor lcov");
    MEASURED
        .cov("report --baseline main")
        .exits(2)
        .says("it has not been measured");
}

#[test]
fn a_revision_is_measured_apart_once_and_without_the_features_that_it_lacks() {
    let project = committed();
    drop_a_test_and_move_its_code(&project);
    project.append(
        "Cargo.toml",
        "[features]\nextra = []\n\
         [workspace.metadata.cov]\nfeatures = ['extra']\nfail-lost-lines = 0\n",
    );
    let state = || (project.files(), project.run("git status -s").stdout);
    let before = state();
    project
        .cov("--baseline main")
        .exits(1)
        .says("measuring the baseline main")
        .says(LOST);
    assert_eq!(state(), before);

    for command in ["--baseline main", "report --baseline main"] {
        project.cov(command).exits(1).says(LOST).omits("measuring");
    }
}

#[test]
fn a_revision_finds_its_submodules_and_the_dependencies_beside_the_repository() {
    let outside = Project::new("pub fn one() -> u8 { 1 }\n");
    outside.edit("Cargo.toml", "demo", "outside");
    outside.commit();
    let folder = outside.root.file_name().unwrap().to_string_lossy();
    let project = Project::new(
        "#[path = \"../part/src/lib.rs\"] mod part;\n\
         pub fn two() -> u8 { outside::one() + part::one() }\n\
         #[test] fn adds() { two(); }\n",
    );
    let dependency = format!("[dependencies]\noutside.path = '../{folder}'\n");
    project.append("Cargo.toml", &dependency);
    let add = format!("git -c protocol.file.allow=always submodule add -q ../{folder} part");
    project.run(&add).exits(0);
    project.commit();
    project.edit("src/lib.rs", "two();", "");
    project.cov("--baseline HEAD").exits(0).says("src/lib.rs:2");
}

#[test]
fn a_revision_that_does_not_build_is_named_as_the_cause() {
    let project = Project::new("broken");
    project.commit();
    project.write("src/lib.rs", "pub fn f() {}\n");
    project
        .cov("--baseline HEAD")
        .exits(2)
        .says("cannot measure the baseline HEAD");
}

#[test]
fn a_line_that_an_audit_saw_to_vary_is_marked_and_fails_no_gate() {
    // The test takes the first arm in every other run.
    let project = Project::new(
        "pub fn toggle(file: &str) {\n\
             if std::fs::remove_file(file).is_ok() {\n\
                 return;\n\
             }\n\
             std::fs::write(file, \"\").unwrap();\n\
         }\n\
         #[test] fn toggles() { toggle(\"out\"); assert!(true); }\n",
    );
    project.cov("--save=base.cov").exits(0);
    let gated = "--baseline base.cov --fail-lost-lines 0 --fail-drop 0";
    project.cov(gated).exits(1).says("lost   src/lib.rs:5");
    project.cov("audit --repeat 2").exits(1);
    project
        .cov(&format!("report {gated}"))
        .exits(0)
        .says("varies src/lib.rs:5");
}
