//! On Linux, `--affected` chooses by the functions that a test entered and the files that it used.

use crate::affected::{SHOP_COVERAGE, recorded_shop, run_affected};
use crate::support::{Project, receipts};

#[test]
fn a_comment_affects_no_test() {
    let project = recorded_shop();
    project.edit(
        "src/discount.rs",
        "#[derive",
        "// A comment moves every line.\n#[derive",
    );
    run_affected(&project)
        .exits(0)
        .verdicts("")
        .says(SHOP_COVERAGE);
}

#[test]
fn a_changed_function_runs_only_the_tests_that_reach_it() {
    let project = recorded_shop();
    project.edit("src/shipping.rs", "490", "491");
    run_affected(&project)
        .exits(100)
        .verdicts("a_small_order_pays_for_shipping=failed")
        .says("shop::shipping::cost changed");
}

const FILE_TESTS: &str = r#"
pub fn f() {}
#[test] fn idles() { f() }
#[test] fn includes() { assert!(!include_str!("../html/a.txt").is_empty()) }
#[test] fn reads() { assert_eq!(std::fs::read_to_string("html/a.txt").unwrap(), "one") }
#[test] fn lists() { assert_eq!(std::fs::read_dir("html").unwrap().count(), 1) }
#[test] fn looks() { assert!(!std::path::Path::new("absent").exists()) }
#[test] fn runs() { std::process::Command::new("./run.sh").status().unwrap(); }
"#;

fn project_with_files() -> Project {
    let project = Project::new(FILE_TESTS);
    project.write("html/a.txt", "one");
    project.write_script("run.sh", "#!/bin/sh\n");
    project
}

#[test]
fn a_file_reruns_the_tests_that_read_listed_looked_for_or_ran_it() {
    let project = project_with_files();
    let run = || project.cov("--lib --affected --reporter json");
    run().exits(0);
    project.write("README.md", "new");
    run().verdicts("");
    project.write("html/a.txt", "two");
    run().verdicts("includes=passed reads=failed");
    project.write("html/b.txt", "");
    project.write("absent", "");
    project.run("chmod -x run.sh").exits(0);
    run()
        .verdicts("lists=failed looks=failed reads=failed runs=failed")
        .says("absent was added");
}

#[test]
fn where_reads_are_not_observed_any_file_reruns_every_test() {
    let project = project_with_files().env("COVSNAP_OBSERVE_READS", "0");
    let run = || project.cov("--lib --affected --html --reporter json");
    run().exits(0);
    run().verdicts("");
    project.write("html/a.txt", "two");
    let ran = run().exits(100).says("6 tests: html/a.txt changed");
    ran.says("each test reads are not known");
    project.run("chmod -x run.sh").exits(0);
    run().says("run.sh changed");
}

#[test]
fn a_guard_and_the_record_of_reads_work_together() {
    let project = project_with_files();
    let run = || project.cov("--lib --affected --allow-net 127.0.0.1:1 --reporter json");
    run().exits(0);
    project.write("absent", "");
    run().verdicts("looks=failed");
}

#[test]
fn a_new_test_with_its_function_and_type_runs_alone() {
    let project =
        Project::new("pub struct A;\nimpl A { pub fn a() {} }\n#[test] fn old() { A::a() }\n");
    run_affected(&project).exits(0);
    let added = "pub struct B;\nimpl B { pub fn b() {} }\n#[test] fn new() { B::b() }\n";
    project.write("src/lib.rs", added.to_owned() + &project.read("src/lib.rs"));
    run_affected(&project).exits(0).verdicts("new=passed");
}

#[test]
fn a_dry_run_lists_the_tests_with_their_reasons_and_records_nothing() {
    let project = recorded_shop();
    project.edit("src/shipping.rs", "490", "491");
    let expected = "shop::till a_small_order_pays_for_shipping: shop::shipping::cost changed, in src/shipping.rs\n";
    for _ in 0..2 {
        assert_eq!(
            project.cov("--affected --dry-run").exits(0).stdout,
            expected
        );
    }
}

#[test]
fn the_index_serves_a_fresh_checkout_at_another_path_and_on_another_branch() {
    let recorded = recorded_shop();
    let index = std::fs::read(recorded.root.join("target/cov/index")).unwrap();
    let fresh = Project::fixture("shop");
    fresh.write("target/cov/index", index);
    run_affected(&fresh).verdicts("").says(SHOP_COVERAGE);

    fresh.commit();
    fresh.run("git switch -qc other").exits(0);
    fresh.edit("src/shipping.rs", "490", "489 + 1");
    fresh.edit("src/discount.rs", "#[derive", "\n#[derive");
    fresh.commit();
    run_affected(&fresh).exits(0);
    fresh.run("git switch -q main").exits(0);
    let back = run_affected(&fresh).exits(0).says(SHOP_COVERAGE);
    assert!(back.finished().len() <= 1, "{}", back.stderr);
}

#[test]
fn a_file_beside_a_checkout_is_compared_beside_the_next_one() {
    let project = Project::new("");
    let library = r#"#[test] fn t() {
        let above = std::env::current_dir().unwrap().parent().unwrap().to_owned();
        assert_eq!(std::fs::read_to_string(above.join("data")).unwrap(), "one");
    }"#;
    for name in ["one", "two"] {
        project.write(&format!("{name}/data"), name);
        project.write(
            &format!("{name}/demo/Cargo.toml"),
            project.read("Cargo.toml"),
        );
        project.write(&format!("{name}/demo/src/lib.rs"), library);
        project.run(&format!("git init -q {name}/demo")).exits(0);
    }
    let run_in = |name: &str| {
        project.run(&format!(
            "env -C {name}/demo cargo-cov cov --lib --affected --reporter json"
        ))
    };
    run_in("one").verdicts("t=passed");
    let index = std::fs::read(project.root.join("one/demo/target/cov/index")).unwrap();
    project.write("two/demo/target/cov/index", index);
    run_in("two").verdicts("t=failed").says("../data changed");
}

#[test]
fn a_program_without_fingerprints_reruns_its_tests_when_it_is_rebuilt() {
    let project = Project::new("pub fn f() {}\n#[test] fn t() { f() }\n");
    project.write_script("driver.sh", "#!/bin/sh\nexec cc \"$@\"\n");
    let flags = format!("-Clinker={}", project.root.join("driver.sh").display());
    let project = project.env("CARGO_ENCODED_RUSTFLAGS", &flags);
    run_affected(&project).exits(0);
    run_affected(&project).verdicts("");
    project.append("src/lib.rs", "pub fn g() {}\n");
    run_affected(&project)
        .verdicts("t=passed")
        .says("has no fingerprints");
}

#[test]
fn snap_spares_tests_but_none_whose_snapshot_differs() {
    let project = receipts();
    let run = || project.snap("--lib --affected");
    run().exits(0);
    run().exits(0).says("running 0 of");
    project.edit("src/lib.rs", "Corner Shop", "Corner Store");
    run().exits(1).says("+ Corner Store");
    run().exits(1).says("did not pass last time");
}

#[test]
fn a_dry_run_of_snap_lists_tests_and_changes_no_file() {
    let project = Project::with_insta(
        "fn name() -> &'static str { \"Ann\" }
         #[test] fn named() { insta::assert_snapshot!(name(), @\"Ann\"); }
         #[test] fn other() { insta::assert_snapshot!(1, @\"1\"); }",
    );
    project.snap("--lib --affected").exits(0);
    project.edit("src/lib.rs", "Ann", "Bob");
    let files = project.files();
    let listed = project.snap("--lib --affected --dry-run").exits(0);
    assert_eq!(
        listed.stdout,
        "demo named: demo::name changed, in src/lib.rs\n"
    );
    assert!(project.files() == files);
}

#[test]
fn a_test_with_its_own_harness_reruns_only_for_code_that_it_ran() {
    let project = Project::new("pub fn used() -> u32 { 1 }\npub fn other() -> u32 { 5 }\n");
    project.append("Cargo.toml", "[[test]]\nname = \"own\"\nharness = false\n");
    project.write("tests/own.rs", "fn main() { assert_eq!(demo::used(), 1) }");
    run_affected(&project).exits(0);
    project.edit("src/lib.rs", "5", "6");
    run_affected(&project).verdicts("");
    project.edit("src/lib.rs", "1", "2");
    run_affected(&project).verdicts("own=failed");
}

#[test]
fn accepting_an_inline_snapshot_spares_the_tests_before_it_in_its_file() {
    let project = Project::with_insta(
        "#[test] fn plain() {}
         #[test] fn kept() { insta::assert_snapshot!(1, @\"1\"); }
         #[test] fn changed() { insta::assert_snapshot!(22, @\"2\"); }",
    );
    project.snap("--lib --affected --accept").exits(0);
    let listed = project.snap("--lib --affected --dry-run").exits(0);
    assert_eq!(listed.stdout, "demo changed: did not pass last time\n");
}

#[test]
fn a_program_with_an_empty_environment_reruns_only_the_tests_that_start_programs() {
    let project = Project::new("#[test] fn idles() {}");
    project.write("src/main.rs", "fn main() {} // runs 1\n");
    project.write(
        "tests/cli.rs",
        r#"#[test] fn starts() {
            std::process::Command::new(env!("CARGO_BIN_EXE_demo")).env_clear().status().unwrap();
        }"#,
    );
    run_affected(&project).exits(0);
    run_affected(&project).verdicts("starts=passed");
    project.assert_stated_counts(&project.cov("report --lcov"));
}
