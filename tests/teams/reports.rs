//! The Markdown for a reviewer, and what GitHub Actions gets with it.

use crate::support::{Project, branch_off, branch_with_one_change, changed_receipts, stored};

#[test]
fn the_markdown_has_one_example_and_folds_the_rest() {
    let expected = r#"## 4 snapshots changed in 1 way since `main`

> **Note:** Not shown\: 1 snapshot with the same value and another header or layout

### 4 snapshots: `"colour" → "hue"`

`src/lib.rs:2`

```diff
- colour: blue
+ hue: blue
```

<details><summary>3 more</summary>

- `src/snapshots/a.snap`
- `src/snapshots/b.snap`
- `src/snapshots/c.snap`

</details>

"#;
    let ran = branch_with_one_change().snap("diff --since main --markdown");
    assert_eq!(ran.exits(0).stdout, expected);
}

#[test]
fn backticks_in_a_snapshot_do_not_end_its_code() {
    let project = Project::new("");
    project.write("src/`a`.snap.new", stored("```\n# heading"));
    project
        .snap("diff --markdown")
        .exits(0)
        .says("`` src/`a`.snap ``\n\n````diff\n+ ```\n+ # heading\n````\n");
}

#[test]
fn markdown_that_would_not_fit_a_comment_counts_what_it_leaves_out() {
    let project = Project::new("");
    let write_all = |word: &str| {
        for number in 0..200 {
            let value = format!("{word}{number}").repeat(60);
            project.write(&format!("src/{number}.snap"), stored(&value));
        }
    };
    write_all("old");
    branch_off(&project);
    write_all("new");
    let markdown = project.snap("diff --since main --markdown").stdout;
    assert!(markdown.len() <= 60_000);
    let left_out = 200 - markdown.matches("```diff").count();
    assert!(markdown.contains(&format!("**{left_out} more snapshots did not fit")));
}

#[test]
fn in_actions_a_run_marks_its_assertions_and_fills_the_summary() {
    let project = changed_receipts()
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", "summary.md");
    let ran = project
        .snap("--check --lib --markdown --html=out/page.html")
        .exits(1)
        .says("::error file=src/lib.rs,line=26,title=Snapshot does not match::");
    assert!(ran.stdout.starts_with("## 3 snapshots changed in 1 way"));
    assert_eq!(project.read("summary.md"), ran.stdout + "\n");
    assert!(project.read("out/page.html").contains("GBP"));
}

#[test]
fn two_reports_cannot_share_stdout() {
    Project::new("")
        .snap("diff --markdown --html=-")
        .exits(2)
        .says("only one output");
}
