//! Cobertura XML: a package for each folder, and a class for each file.
//!
//! Methods are left out. They would repeat every line, and GitLab ignores a file over 10 MiB.

use std::collections::BTreeMap;
use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::capped;
use crate::coverage::{FileReport, Ratio, Report, Totals};
use crate::system::text::{one_line, xml_safe};

type Xml<'a> = Writer<&'a mut dyn Write>;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut folders: BTreeMap<&str, Vec<&FileReport<'_>>> = BTreeMap::new();
    for file in &report.files {
        folders
            .entry(file.key.rsplit_once('/').map_or(".", |(folder, _)| folder))
            .or_default()
            .push(file);
    }
    let totals = report.totals();
    let mut attributes = rates(totals);
    let counts = [
        ("lines-covered", totals.lines.covered),
        ("lines-valid", totals.lines.total),
        ("branches-covered", totals.branches.covered),
        ("branches-valid", totals.branches.total),
        (
            "timestamp",
            std::time::UNIX_EPOCH
                .elapsed()
                .map_or(0, |time| time.as_secs()),
        ),
    ];
    attributes.extend(counts.map(|(name, count)| (name, count.to_string())));
    attributes.push(("version", env!("CARGO_PKG_VERSION").to_owned()));

    let mut xml: Xml<'_> = Writer::new_with_indent(out, ' ', 1);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    element(&mut xml, "coverage", &attributes, |xml| {
        element(xml, "sources", &[], |xml| {
            xml.create_element("source")
                .write_text_content(BytesText::new("."))
                .map(drop)
        })?;
        element(xml, "packages", &[], |xml| {
            folders
                .iter()
                .try_for_each(|(folder, files)| package(xml, folder, files))
        })
    })?;
    writeln!(xml.get_mut())
}

fn package(xml: &mut Xml<'_>, folder: &str, files: &[&FileReport<'_>]) -> io::Result<()> {
    let attributes = [
        vec![("name", safe(&folder.replace('/', ".")))],
        rates(Totals::of(files.iter().copied())),
    ]
    .concat();
    element(xml, "package", &attributes, |xml| {
        element(xml, "classes", &[], |xml| {
            files.iter().try_for_each(|file| class(xml, file))
        })
    })
}

fn class(xml: &mut Xml<'_>, file: &FileReport<'_>) -> io::Result<()> {
    let attributes = [
        vec![("name", safe(file.key)), ("filename", safe(&file.path))],
        rates(file.totals()),
    ]
    .concat();
    element(xml, "class", &attributes, |xml| {
        xml.create_element("methods").write_empty()?;
        element(xml, "lines", &[], |xml| {
            file.lines.iter().try_for_each(|&(line, count)| {
                let mut attributes = vec![
                    ("number", line.to_string()),
                    ("hits", capped(count).to_string()),
                ];
                if let ways @ Ratio {
                    covered,
                    total: 1..,
                } = file.branch_arms_on(line)
                {
                    let conditions =
                        format!("{}% ({covered}/{})", ways.hundredths() / 100, ways.total);
                    attributes.extend([
                        ("branch", "true".to_owned()),
                        ("condition-coverage", conditions),
                    ]);
                }
                xml.create_element("line")
                    .with_attributes(borrowed(&attributes))
                    .write_empty()
                    .map(drop)
            })
        })
    })
}

fn element<'w>(
    xml: &mut Xml<'w>,
    name: &str,
    attributes: &[(&'static str, String)],
    inside: impl FnOnce(&mut Xml<'w>) -> io::Result<()>,
) -> io::Result<()> {
    xml.create_element(name)
        .with_attributes(borrowed(attributes))
        .write_inner_content(inside)
        .map(drop)
}

fn borrowed<'a>(
    attributes: &'a [(&'static str, String)],
) -> impl Iterator<Item = (&'a str, &'a str)> {
    attributes
        .iter()
        .map(|(name, value)| (*name, value.as_str()))
}

fn rates(totals: Totals) -> Vec<(&'static str, String)> {
    vec![
        ("line-rate", totals.lines.rate().to_string()),
        ("branch-rate", totals.branches.rate().to_string()),
        ("complexity", "0".to_owned()),
    ]
}

fn safe(text: &str) -> String {
    xml_safe(&one_line(text)).into_owned()
}
