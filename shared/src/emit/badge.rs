//! A badge for a README, drawn here or by shields.io.

use std::io::{self, Write};

use serde_json::json;

use super::grade::Grade;
use crate::coverage::Report;

const LABEL: &str = "coverage";

// These widths are in pixels.
const LABEL_WIDTH: usize = 62;
const MESSAGE_PADDING: usize = 16;
const CHARACTER_WIDTH: usize = 7;

/// The right half of a badge.
struct Badge {
    /// The whole percentage of lines, rounded down.
    message: String,
    /// A colour that white text can be read on.
    color: &'static str,
}

impl Badge {
    fn of(report: &Report<'_>) -> Self {
        let lines = report.totals().lines;
        let message = match lines.total {
            0 => "none".to_owned(),
            _ => format!("{}%", lines.whole_percent()),
        };
        let color = match Grade::of(lines) {
            Grade::Empty => "6e7781",
            Grade::Poor => "cf222e",
            Grade::Fair => "9a6700",
            Grade::Good => "1a7f37",
        };
        Self { message, color }
    }
}

/// Writes what a shields.io endpoint returns.
pub(super) fn write_json(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Badge { message, color } = Badge::of(report);
    let badge = json!({ "schemaVersion": 1, "label": LABEL, "message": message, "color": color });
    writeln!(out, "{badge}")
}

pub(super) fn write_svg(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Badge { message, color } = Badge::of(report);
    let message_width = MESSAGE_PADDING + CHARACTER_WIDTH * message.len();
    let width = LABEL_WIDTH + message_width;
    let label_middle = LABEL_WIDTH / 2;
    let message_middle = LABEL_WIDTH + message_width / 2;
    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{LABEL}: {message}">
  <title>{LABEL}: {message}</title>
  <rect width="{width}" height="20" rx="3" fill="#{color}"/>
  <path d="M3 0H{LABEL_WIDTH}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3z" fill="#424a53"/>
  <g fill="#fff" text-anchor="middle" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
    <text x="{label_middle}" y="14">{LABEL}</text>
    <text x="{message_middle}" y="14">{message}</text>
  </g>
</svg>"##
    )
}
