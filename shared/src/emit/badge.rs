//! A badge for a README, drawn here or by shields.io.

use std::io::{self, Write};

use super::Grade;
use crate::coverage::Ratio;

const LABEL: &str = "coverage";

/// A whole percentage, rounded down, and a colour that white text can be read on.
fn message(lines: Ratio) -> (String, &'static str) {
    match lines.total {
        0 => ("none".to_owned(), "6e7781"),
        _ => (
            format!("{}%", lines.hundredths() / 100),
            ["cf222e", "9a6700", "1a7f37"][Grade::of(lines) as usize],
        ),
    }
}

pub(super) fn endpoint(lines: Ratio, out: &mut dyn Write) -> io::Result<()> {
    let (message, color) = message(lines);
    writeln!(
        out,
        "{}",
        serde_json::json!({ "schemaVersion": 1, "label": LABEL, "message": message, "color": color })
    )
}

pub(super) fn svg(lines: Ratio, out: &mut dyn Write) -> io::Result<()> {
    let (message, color) = message(lines);
    let (left, right) = (62, 16 + 7 * message.len());
    let (width, middle) = (left + right, left + right / 2);
    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{LABEL}: {message}">
  <title>{LABEL}: {message}</title>
  <rect width="{width}" height="20" rx="3" fill="#{color}"/>
  <path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3z" fill="#424a53"/>
  <g fill="#fff" text-anchor="middle" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
    <text x="31" y="14">{LABEL}</text>
    <text x="{middle}" y="14">{message}</text>
  </g>
</svg>"##
    )
}
