//! Connecting the reporters that were asked for to files, stdout and stderr, and the progress bar.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use covsnap::{Event, HarnessOptions, Host, Reporter, ReporterChoice, ReporterFormat};
use indicatif::{ProgressBar, ProgressStyle};

use crate::Console;

fn takes_stdout(choice: &ReporterChoice) -> bool {
    choice.path.is_none() && !choice.format.is_for_people()
}

pub fn reporter_takes_stdout(options: &HarnessOptions) -> bool {
    options.reporters().any(takes_stdout)
}

/// Opens the files, so that a bad path is found before the build.
pub fn reporters<'a>(
    options: &HarnessOptions,
    console: &'a Console,
) -> anyhow::Result<Vec<Box<dyn Reporter + 'a>>> {
    if options
        .reporters()
        .filter(|choice| takes_stdout(choice))
        .count()
        > 1
    {
        bail!(
            "two reporters cannot both write to stdout\n  help: give one a path, as in --reporter junit=report.xml"
        );
    }
    let mut all = Vec::new();
    for ReporterChoice { format, path, .. } in options.reporters() {
        let out: Box<dyn Write + Send> = match path {
            Some(path) if *format == ReporterFormat::Junit => whole_file(path)?,
            Some(path) if format.is_for_people() => {
                Box::new(anstream::StripStream::new(growing_file(path)?))
            }
            Some(path) => Box::new(growing_file(path)?),
            None if format.is_for_people() => stderr(console),
            None => Box::new(Sink(|bytes: &[u8]| console.print_bytes(bytes))),
        };
        all.push(format.reporter(out));
    }
    if !options
        .reporters()
        .any(|choice| choice.path.is_none() && choice.format.is_for_people())
    {
        all.extend(progress(console));
        all.push(ReporterFormat::Brief.reporter(stderr(console)));
    }
    Ok(all)
}

/// A bar, where stderr is a terminal.
pub fn progress(console: &Console) -> Option<Box<dyn Reporter + '_>> {
    console
        .terminal_width()
        .map(|_| Box::new(Progress { console, bar: None }) as _)
}

fn stderr(console: &Console) -> Box<dyn Write + Send + '_> {
    Box::new(Sink(|bytes: &[u8]| {
        console.tell(&String::from_utf8_lossy(bytes));
        Ok(())
    }))
}

/// For a format that is read as it grows.
fn growing_file(path: &Path) -> anyhow::Result<File> {
    let created = path
        .parent()
        .map(std::fs::create_dir_all)
        .transpose()
        .and_then(|_| File::create(path));
    created.with_context(|| format!("cannot write {}", path.display()))
}

/// An earlier run's file goes at once, so that it is not taken for this run's.
fn whole_file(path: &Path) -> anyhow::Result<Box<dyn Write + Send>> {
    if !path.is_symlink() && (path.is_file() || path.is_dir() || !path.exists()) {
        growing_file(path)?;
        std::fs::remove_file(path)?;
    }
    let path = PathBuf::from(path);
    Ok(Box::new(Sink(move |bytes: &[u8]| {
        covsnap::write_file(&path, bytes).map_err(io::Error::other)
    })))
}

/// Hands each write over whole.
struct Sink<F>(F);

impl<F: FnMut(&[u8]) -> io::Result<()>> Write for Sink<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Progress<'a> {
    console: &'a Console,
    bar: Option<ProgressBar>,
}

impl Reporter for Progress<'_> {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        match (event, &self.bar) {
            (Event::RunStarted { tests, .. }, _) => {
                let style = ProgressStyle::with_template(
                    "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len} {elapsed}: {wide_msg}",
                );
                let bar = ProgressBar::new(*tests as u64)
                    .with_style(style.map_err(io::Error::other)?.progress_chars("=> "));
                bar.set_prefix("Testing");
                bar.enable_steady_tick(Duration::from_millis(250));
                self.bar = Some(bar);
                self.console.show_progress(self.bar.clone());
            }
            (Event::TestStarted { name, .. }, Some(bar)) => {
                bar.set_message(covsnap::text::one_line(name).into_owned())
            }
            (Event::TestFinished(_), Some(bar)) => {
                bar.inc(1);
                bar.set_length(bar.length().unwrap_or(0).max(bar.position()));
            }
            (Event::RunFinished { .. }, _) => self.console.show_progress(None),
            // The bar would draw over an unfinished line.
            (Event::Output { text, .. }, _) if !text.ends_with('\n') => {
                self.console.show_progress(None)
            }
            _ => {}
        }
        Ok(())
    }
}
