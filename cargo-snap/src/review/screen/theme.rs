//! The terminal's own sixteen colours, so that the screen suits light and dark alike.

use ratatui::style::{Color, Style};

#[derive(Clone, Copy)]
pub(super) struct Theme {
    pub(super) dim: Style,
    pub(super) accent: Style,
    pub(super) added: Style,
    pub(super) removed: Style,
    pub(super) warning: Style,
}

impl Theme {
    /// Without colours, signs and reversed text still carry every meaning.
    pub(super) fn new(colours: bool) -> Self {
        let in_colour = |colour| {
            if colours {
                Style::new().fg(colour)
            } else {
                Style::new()
            }
        };
        Self {
            dim: Style::new().dim(),
            accent: in_colour(Color::Cyan),
            added: in_colour(Color::Green),
            removed: in_colour(Color::Red),
            warning: in_colour(Color::Yellow),
        }
    }
}
