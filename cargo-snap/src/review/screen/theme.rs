//! The styles of the screen. They use the terminal's own sixteen colours, so that they suit light
//! and dark backgrounds alike.

use ratatui::style::{Color, Style};
use ratatui::widgets::{Block, BorderType, Padding};

/// The styles that the screen is drawn in.
#[derive(Clone, Copy)]
pub(in crate::review) struct Theme {
    pub(super) dim: Style,
    pub(super) accent: Style,
    pub(super) added: Style,
    pub(super) removed: Style,
    pub(super) warning: Style,
}

impl Theme {
    pub(in crate::review) fn colored() -> Self {
        Self {
            dim: Style::new().dim(),
            accent: Style::new().fg(Color::Cyan),
            added: Style::new().fg(Color::Green),
            removed: Style::new().fg(Color::Red),
            warning: Style::new().fg(Color::Yellow),
        }
    }

    /// Returns a theme with no colours. Signs and reversed text still carry every meaning.
    pub(in crate::review) fn plain() -> Self {
        Self {
            dim: Style::new().dim(),
            accent: Style::new(),
            added: Style::new(),
            removed: Style::new(),
            warning: Style::new(),
        }
    }

    /// Returns the rounded border that surrounds each part of the screen.
    pub(super) fn panel(self) -> Block<'static> {
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(self.dim)
            .title_style(Style::new().not_dim())
    }

    /// A panel whose text keeps a column away from the border.
    pub(super) fn text_panel(self) -> Block<'static> {
        self.panel().padding(Padding::horizontal(1))
    }
}
