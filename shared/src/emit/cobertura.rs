//! Cobertura XML: a package for each folder, and a class for each file.
//!
//! Methods are left out. They would repeat every line, and GitLab ignores a file over 10 MiB.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::UNIX_EPOCH;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

use super::numbers::capped;
use crate::coverage::{FileReport, Report, Totals};
use crate::system::text::{one_line, xml_safe};

type Xml<'a> = Writer<&'a mut dyn Write>;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let xml = &mut Writer::new_with_indent(out, b' ', 1);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    root_tag(report.totals()).open(xml)?;

    Tag::new("sources").open(xml)?;
    xml.create_element("source")
        .write_text_content(BytesText::new("."))?;
    close(xml, "sources")?;

    Tag::new("packages").open(xml)?;
    for (folder, files) in files_by_folder(report) {
        write_package(xml, folder, &files)?;
    }
    close(xml, "packages")?;

    close(xml, "coverage")?;
    writeln!(xml.get_mut())
}

fn root_tag(totals: Totals) -> Tag {
    // Cobertura itself and coverage.py write milliseconds.
    let timestamp = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis());
    Tag::new("coverage")
        .with_rates(totals)
        .with("lines-covered", totals.lines.covered)
        .with("lines-valid", totals.lines.total)
        .with("branches-covered", totals.branches.covered)
        .with("branches-valid", totals.branches.total)
        .with("timestamp", timestamp)
        .with("version", env!("CARGO_PKG_VERSION"))
}

fn files_by_folder<'a>(report: &'a Report<'a>) -> BTreeMap<&'a str, Vec<&'a FileReport<'a>>> {
    let mut folders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for file in &report.files {
        let folder = file.key.rsplit_once('/').map_or(".", |(folder, _)| folder);
        folders.entry(folder).or_default().push(file);
    }
    folders
}

fn write_package(xml: &mut Xml<'_>, folder: &str, files: &[&FileReport<'_>]) -> io::Result<()> {
    Tag::new("package")
        .with("name", safe(&folder.replace('/', ".")))
        .with_rates(files.iter().map(|file| file.totals()).sum())
        .open(xml)?;
    Tag::new("classes").open(xml)?;
    for file in files {
        write_class(xml, file)?;
    }
    close(xml, "classes")?;
    close(xml, "package")
}

fn write_class(xml: &mut Xml<'_>, file: &FileReport<'_>) -> io::Result<()> {
    Tag::new("class")
        .with("name", safe(file.key))
        .with("filename", safe(&file.path))
        .with_rates(file.totals())
        .open(xml)?;
    Tag::new("methods").write_empty(xml)?;
    Tag::new("lines").open(xml)?;
    for &(line, count) in &file.lines {
        line_tag(file, line, count).write_empty(xml)?;
    }
    close(xml, "lines")?;
    close(xml, "class")
}

fn line_tag(file: &FileReport<'_>, line: u32, count: u64) -> Tag {
    let tag = Tag::new("line")
        .with("number", line)
        .with("hits", capped(count));
    let arms = file.branch_arms_on(line);
    if arms.total == 0 {
        return tag;
    }
    let conditions = format!("{}% ({})", arms.whole_percent(), arms.fraction());
    tag.with("branch", "true")
        .with("condition-coverage", conditions)
}

/// Spells out the characters that XML forbids, even in escaped form.
fn safe(text: &str) -> String {
    xml_safe(&one_line(text)).into_owned()
}

/// The start tag of an element, with its attributes.
struct Tag {
    start: BytesStart<'static>,
}

impl Tag {
    fn new(name: &'static str) -> Self {
        Self {
            start: BytesStart::new(name),
        }
    }

    fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.start
            .push_attribute((name, value.to_string().as_str()));
        self
    }

    fn with_rates(self, totals: Totals) -> Self {
        self.with("line-rate", totals.lines.rate())
            .with("branch-rate", totals.branches.rate())
            .with("complexity", 0)
    }

    fn open(self, xml: &mut Xml<'_>) -> io::Result<()> {
        xml.write_event(Event::Start(self.start))
    }

    fn write_empty(self, xml: &mut Xml<'_>) -> io::Result<()> {
        xml.write_event(Event::Empty(self.start))
    }
}

fn close(xml: &mut Xml<'_>, name: &str) -> io::Result<()> {
    xml.write_event(Event::End(BytesEnd::new(name)))
}
