//! Takes over the terminal and runs the review's event loop.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use covsnap::snapshot::{Snapshot, Snapshots};
use covsnap::{Host, Message, Workspace};
use covsnap_cli::Console;
use ratatui::crossterm::event::{self, Event, KeyEventKind};

use super::items::Status;
use super::screen::{Screen, Theme};
use super::state::Review;
use super::{editor, keys};

/// The loop wakes this often without a key, to show a large diff once it is ready and to notice a
/// signal.
const WAKE_INTERVAL: Duration = Duration::from_millis(100);

/// Returns whether both stdin and stdout are a terminal, as the review needs.
pub(crate) fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Fails, with advice, if the review cannot be shown.
pub(crate) fn require_terminal() -> Result<()> {
    if !has_terminal() {
        bail!(
            "the review needs a terminal\n  help: without one, use `cargo snap diff`, then `accept` or `reject`"
        );
    }
    Ok(())
}

/// Lets the user review `pending`, and returns how many snapshots they accepted.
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
    let host = SilentHost { console };
    let mut silent_snapshots = Snapshots::open(workspace, &host)?;
    silent_snapshots.config = snapshots.config.clone();
    let mut review = Review::new(&silent_snapshots, pending);

    let result = event_loop(&mut review, console);
    _ = ratatui::try_restore();
    result?;

    console.print(&(review.closing_words() + "\n"))?;
    Ok(review.count(Status::Accepted))
}

/// Draws and handles keys until the review is closed. The caller restores the terminal.
fn event_loop(review: &mut Review<'_>, console: &Console) -> io::Result<()> {
    // This also installs a panic hook, which restores the terminal before the message is printed.
    let mut terminal = ratatui::try_init()?;
    let theme = if console.stdout_uses_color() {
        Theme::colored()
    } else {
        Theme::plain()
    };
    let mut screen = Screen::new(theme);
    let (wants_event, events) = spawn_event_reader();
    _ = wants_event.send(());

    while !review.is_closed && !console.cancelled() {
        terminal.draw(|frame| screen.draw(frame, review))?;
        let Ok(event) = events.recv_timeout(WAKE_INTERVAL) else {
            continue;
        };
        if let Event::Key(key) = event?
            && key.kind != KeyEventKind::Release
        {
            keys::press(review, key);
        }
        if let Some(place) = review.to_open.take() {
            terminal.show_cursor()?;
            ratatui::try_restore()?;
            let opened = editor::open(&place);
            terminal = ratatui::try_init()?;
            review.refresh_current();
            if let Err(error) = opened {
                review.show_problem(format!("{error:#}"));
            }
        }
        _ = wants_event.send(());
    }
    Ok(())
}

/// Reads events on a thread of their own. Once the terminal is gone, crossterm never returns from
/// a read, and a signal must still be able to end the program. The thread reads one event for each
/// request, so that it takes no key that is meant for an editor.
fn spawn_event_reader() -> (Sender<()>, Receiver<io::Result<Event>>) {
    let (wants_event, requests) = mpsc::channel();
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || while requests.recv().is_ok() && sender.send(event::read()).is_ok() {});
    (wants_event, receiver)
}

/// A host that drops all messages, because a note on stderr would tear the screen.
struct SilentHost<'a> {
    console: &'a Console,
}

impl Host for SilentHost<'_> {
    fn say(&self, _: Message<'_>) {}

    fn cancelled(&self) -> bool {
        self.console.cancelled()
    }

    fn terminal_width(&self) -> Option<u16> {
        None
    }

    fn uses_color(&self) -> bool {
        false
    }
}
