//! The page of changed snapshots.

use super::tab::{DESKTOP, PHONE, browse};
use crate::support::{Project, branch_off, branch_with_one_change, stored};

const GIF_HEADER: &str = "---\nsource: src/lib.rs\nextension: gif\nsnapshot_kind: binary\n---\n";

/// A GIF of this width, with one pixel drawn.
fn gif(width: u8) -> Vec<u8> {
    let rest = b"\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    [b"GIF89a".as_slice(), &[width], rest].concat()
}

#[test]
fn one_example_is_shown_and_a_click_unfolds_the_rest() {
    let project = branch_with_one_change();
    project.snap("diff --since main --html").exits(0);
    browse(DESKTOP, |tab| {
        tab.open(&project.root.join("target/snap/changes.html"));
        tab.shows("h1", &["4 snapshots changed in 1 way since main"]);
        tab.shows("mark", &["colour", "hue"]);
        tab.click("summary");
        tab.shows(
            "article:last-child:not(section > *) h3",
            &["src/snapshots/c.snap"],
        );
    });
}

#[test]
fn pictures_are_side_by_side() {
    let project = Project::new("");
    project.write("src/a.snap", GIF_HEADER);
    project.write("src/a.snap.gif", gif(20));
    branch_off(&project);
    project.write("src/a.snap.gif", gif(30));
    project
        .snap("diff --since main --html=out/page.html")
        .exits(0);
    browse(DESKTOP, |tab| {
        tab.open(&project.root.join("out/page.html"));
        tab.has("all('img').map(it => it.naturalWidth)", vec![20, 30]);
        tab.has("all('img').map(it => it.y).reduce((a, b) => a - b)", 0);
    });
}

#[test]
fn markup_stays_text_and_a_long_line_fits_a_phone() {
    let text = format!(
        "</td><script>document.title = 'x'</script>{}",
        "w".repeat(200)
    );
    let project = Project::new("");
    project.write("src/<b>.snap.new", stored(&text));
    project.snap("diff --html=out/page.html").exits(0);
    browse(PHONE, |tab| {
        tab.open(&project.root.join("out/page.html"));
        tab.shows("h3, td", &["src/<b>.snap", &text]);
        tab.has("all('script, b').length", 0);
        tab.has("one('td').getBoundingClientRect().right <= 360", true);
    });
}
