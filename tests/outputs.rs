use serde_json::Value;

use crate::support::Project;

#[test]
fn all_formats_of_one_run_agree() {
    let project = Project::fixture("shop");
    let formats = [
        "lcov",
        "json",
        "text",
        "cobertura",
        "codecov",
        "markdown",
        "badge",
        "html",
    ];
    let flags: String = formats
        .iter()
        .map(|format| format!(" --{format}=out/{format}"))
        .collect();
    assert!(
        project
            .cov(&flags)
            .exits(0)
            .stdout
            .ends_with("\ncoverage: 86.84% (33/38 lines)\n")
    );
    let json: Value = serde_json::from_str(&project.read("out/json")).unwrap();
    assert_eq!(json["data"][0]["totals"]["lines"]["covered"], 33);
    assert_eq!(project.read("out/lcov").matches("\nDA:").count(), 38);
    let expected = [
        ("text", "     6|       0|        return home + 900;"),
        ("cobertura", r#"lines-covered="33" lines-valid="38""#),
        ("codecov", r#""src/shipping.rs":{"3":1,"4":1,"5":1,"6":0,"#),
        ("markdown", "86.84% (33/38 lines)"),
        ("badge", "coverage: 86%"),
        ("html/index.html", "33 of 38"),
    ];
    for (file, text) in expected {
        assert!(
            project.read(&format!("out/{file}")).contains(text),
            "{file}"
        );
    }
}

#[test]
fn a_format_has_stdout_to_itself() {
    let project = Project::fixture("shop");
    let ran = project.cov("--lcov --absolute-paths").exits(0);
    assert!(
        ran.stdout.starts_with("SF:/")
            && ran.stdout.ends_with("end_of_record\n")
            && ran.stderr.contains("coverage:")
    );
    project
        .cov("report --lcov --summary-only")
        .exits(0)
        .says("LF:")
        .omits("DA:");
    project
        .cov("report --badge --output-path out/badge.json")
        .exits(0);
    assert!(
        project
            .read("out/badge.json")
            .contains(r#""message":"86%""#)
    );
    project
        .cov("--lcov out.info")
        .exits(2)
        .says("--lcov=out.info");
    project.cov("--lcov --json").exits(2);
    project.cov("--lcov --reporter tap").exits(2);
}

#[test]
fn the_page_of_a_file_that_is_gone_goes_too() {
    let project = Project::fixture("shop");
    let pages = || {
        std::fs::read_dir(project.root.join("target/cov/html/files"))
            .unwrap()
            .count()
    };
    project.cov("--html").exits(0);
    project.write("target/cov/html/files/notes.html", "the user's");
    project
        .cov("report --html --ignore-filename-regex shipping")
        .exits(0);
    assert_eq!(pages(), 3);
    assert!(project.has("target/cov/html/files/notes.html"));
}

#[test]
fn a_report_that_stays_the_same_does_not_make_cargo_build_again() {
    let project = Project::fixture("shop");
    project.write("build.rs", "fn main() {}");
    project.cov("--lcov=lcov.info").exits(0);
    project.cov("--lcov=lcov.info").exits(0);
    project.cov("--lcov=lcov.info").exits(0).omits("Compiling");
}
