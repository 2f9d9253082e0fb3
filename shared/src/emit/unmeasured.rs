//! The list of `--unmeasured`, which stands in the table before its last lines.

use std::io::{self, Write};

use crate::coverage::{Report, unmeasured_totals};

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    if !report.lists_unmeasured {
        return Ok(());
    }
    for file in &report.unmeasured {
        for gap in file.gaps() {
            writeln!(out, "{}", gap.sentence())?;
        }
    }
    let totals = if report.run.provenance.unmeasured.packages.is_empty() {
        "unknown, because lcov files and older saved runs do not record it".to_owned()
    } else if report.unmeasured.is_empty() {
        "nothing".to_owned()
    } else {
        unmeasured_totals(&report.unmeasured)
    };
    writeln!(out, "not measured: {totals}\n")
}
