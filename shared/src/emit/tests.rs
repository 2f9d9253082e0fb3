use super::*;
use crate::coverage::{Body, FileReport, FileRun, Run};
use crate::source::{Exclusions, Position, Span};

const SOURCE: &str =
    "fn sign(n: i8) -> i8 {\n    if n < 0 { -1 } else { 1 }\n}\nfn idle() {} // <b>&``` \x1b[2J\n";
/// Every format has something to escape here.
const PATH: &str = "src/<a>&|_b_,\x1b\".rs";

fn run() -> Run {
    let position = |line, column| Position { line, column };
    let spans = |all: &[[u32; 4]]| {
        all.iter()
            .map(|&[a, b, c, d]| Span {
                start: position(a, b),
                end: position(c, d),
            })
            .collect()
    };
    let sign = Body {
        name: "demo::sign".to_owned(),
        regions: spans(&[[1, 1, 2, 13], [2, 16, 2, 18], [2, 28, 2, 29], [3, 1, 3, 2]]),
        branches: spans(&[[2, 8, 2, 13]]),
        counts: vec![1 << 40, 0, 1 << 40, 1 << 40, 0, 1 << 40],
    };
    let idle = Body {
        name: "demo::idle".to_owned(),
        regions: spans(&[[4, 1, 4, 13]]),
        branches: Vec::new(),
        counts: vec![0],
    };
    let file = FileRun {
        source: Some(SOURCE.to_owned()),
        bodies: vec![sign, idle],
        ..FileRun::default()
    };
    Run {
        files: [(PATH.to_owned(), file)].into(),
        branches: true,
        ..Run::default()
    }
}

fn report(run: &Run) -> Report<'_> {
    let file = FileReport::new(&run.files[PATH], &Exclusions::default());
    let file = FileReport {
        key: PATH,
        path: PATH.to_owned(),
        changed: [2, 4].into(),
        ..file
    };
    Report {
        run,
        files: vec![file],
        diff_base: Some("main".to_owned()),
    }
}

#[test]
fn every_format() {
    let formats = [
        ("lcov", Format::Lcov),
        ("json", Format::Json),
        ("text", Format::Text),
        ("cobertura", Format::Cobertura),
        ("codecov", Format::Codecov),
        ("markdown", Format::Markdown),
        ("badge", Format::BadgeSvg),
        ("table", Format::Table(Table { width: 80 })),
    ];
    let varying = regex::Regex::new(r#"timestamp="\d+" version="[^"]*"|\x1b\[\d*m"#).unwrap();
    for (name, format) in formats {
        let mut bytes = Vec::new();
        format.write(&report(&run()), &mut bytes).unwrap();
        let text = varying.replace_all(str::from_utf8(&bytes).unwrap(), "");
        assert!(!text.contains('\x1b'), "{name}");
        insta::assert_snapshot!(name, text);
    }
}

#[test]
fn source_and_names_stay_text_in_html() {
    let site = html(&report(&run()), None);
    assert!(
        site[0].1.contains("&lt;b&gt;&amp;") && site[0].1.contains("<mark>-</mark>"),
        "{}",
        site[0].1
    );
    assert!(site.iter().all(|(name, text)| !name.contains('<')
        && !text.contains("<a>")
        && !text.contains('\x1b')));
}

#[test]
fn ranges_that_do_not_fit_are_counted() {
    assert_eq!(
        line_ranges(&[1..=1, 3..=9, 20..=30, 40..=50], 15),
        "1, 3-9 +2 more"
    );
}
