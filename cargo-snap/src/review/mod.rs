//! The review screen: the terminal and its events here, what is being reviewed in `state`, and drawing in `screen`.

mod diff_lines;
mod keys;
mod screen;
mod state;
#[cfg(test)]
mod tests;
mod theme;

use std::io::IsTerminal;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, bail};
use covsnap::snapshot::{Snapshot, Snapshots};
use covsnap::{Host, Message, Workspace};
use covsnap_cli::Console;
use ratatui::crossterm::event::{self, Event, KeyEventKind};

use screen::Screen;
use state::{Review, Verdict};

pub(crate) fn need_terminal() -> Result<()> {
    if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        bail!(
            "the review needs a terminal\n  help: without one, use `cargo snap diff`, then `accept` or `reject`"
        );
    }
    Ok(())
}

/// Gives how many were accepted.
pub(crate) fn run(
    workspace: &Workspace,
    snapshots: &Snapshots<'_>,
    pending: Vec<Snapshot>,
    console: &Console,
) -> Result<usize> {
    if pending.is_empty() {
        console.note("nothing is pending; `cargo snap` runs the tests and collects what differs");
        return Ok(0);
    }
    let host = BehindScreen(console);
    let mut quiet = Snapshots::open(workspace, &host)?;
    quiet.config = snapshots.config.clone();
    let mut review = Review::new(&quiet, pending);
    // This also has a panic put the terminal back before it is shown.
    let shown = ratatui::try_init().and_then(|mut terminal| {
        let mut screen = Screen::new(theme::Theme::new(console.stdout_uses_color()));
        // Once the terminal is gone, crossterm never returns from a read, and a signal must still end us.
        let (sender, events) = mpsc::channel();
        std::thread::spawn(move || while sender.send(event::read()).is_ok() {});
        while !review.is_closed && !console.cancelled() {
            terminal.draw(|frame| screen.draw(frame, &mut review))?;
            // Waking now and then shows a large diff once it is ready, and notices a signal.
            match events
                .recv_timeout(Duration::from_millis(100))
                .ok()
                .transpose()?
            {
                Some(Event::Key(key)) if key.kind != KeyEventKind::Release => {
                    keys::press(&mut review, key)
                }
                _ => {}
            }
        }
        Ok(())
    });
    _ = ratatui::try_restore();
    shown?;
    let [accepted, rejected] =
        [Verdict::Accepted, Verdict::Rejected].map(|verdict| review.count(verdict));
    let pending = review.count(Verdict::Open) + review.count(Verdict::Skipped);
    console.print(&format!(
        "{accepted} accepted, {rejected} rejected, {pending} still pending\n"
    ))?;
    Ok(accepted)
}

/// A note on stderr would tear the screen.
struct BehindScreen<'a>(&'a Console);

impl Host for BehindScreen<'_> {
    fn say(&self, _: Message<'_>) {}

    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }

    fn terminal_width(&self) -> Option<u16> {
        None
    }

    fn uses_color(&self) -> bool {
        false
    }
}
