//! The progress bar that is shown while tests run.

use std::io;
use std::time::Duration;

use covsnap::text::one_line;
use covsnap::{Event, Host, Reporter};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console::Console;

const TEMPLATE: &str = "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len} {elapsed}: {wide_msg}";
const REDRAW_INTERVAL: Duration = Duration::from_millis(250);

/// Returns a reporter that draws a progress bar, or `None` if stderr is not a terminal.
pub fn progress_bar(console: &Console) -> Option<Box<dyn Reporter + '_>> {
    console.terminal_width()?;
    Some(Box::new(Progress { console, bar: None }))
}

struct Progress<'a> {
    console: &'a Console,
    /// There is no bar until the run starts.
    bar: Option<ProgressBar>,
}

impl Progress<'_> {
    fn start(&mut self, test_count: usize) -> io::Result<()> {
        let style = ProgressStyle::with_template(TEMPLATE).map_err(io::Error::other)?;
        let bar = ProgressBar::new(test_count as u64).with_style(style.progress_chars("=> "));
        bar.set_prefix("Testing");
        bar.enable_steady_tick(REDRAW_INTERVAL);
        self.bar = Some(bar.clone());
        self.console.show_progress(bar);
        Ok(())
    }
}

impl Reporter for Progress<'_> {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        match event {
            Event::RunStarted { tests, .. } => self.start(*tests)?,
            Event::TestStarted { name, .. } => {
                if let Some(bar) = &self.bar {
                    bar.set_message(one_line(name).into_owned());
                }
            }
            Event::TestFinished(_) => {
                if let Some(bar) = &self.bar {
                    bar.inc(1);
                    // The bar grows if more tests finish than were announced.
                    bar.set_length(bar.length().unwrap_or(0).max(bar.position()));
                }
            }
            Event::RunFinished { .. } => self.console.clear_progress(),
            // The bar would draw over an unfinished line.
            Event::Output { text, .. } if !text.ends_with('\n') => self.console.clear_progress(),
            _ => {}
        }
        Ok(())
    }
}
