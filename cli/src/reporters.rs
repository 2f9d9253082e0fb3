//! Connects the test reporters that the user asked for to files, stdout and stderr.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstream::StripStream;
use anyhow::{Context, Result, bail};
use covsnap::{HarnessOptions, Reporter, ReporterChoice, ReporterFormat, write_file};

use crate::console::{Console, Stream, means_stdout};
use crate::progress::progress_bar;

type Writer<'a> = Box<dyn Write + Send + 'a>;

/// Returns where a command's own results go, which is stderr if a reporter writes to stdout.
pub fn result_stream(options: &HarnessOptions) -> Stream {
    if options.reporters().any(writes_to_stdout) {
        Stream::Stderr
    } else {
        Stream::Stdout
    }
}

/// Returns the absolute paths of the files that the reporters write.
pub fn reporter_paths(options: &HarnessOptions) -> Vec<PathBuf> {
    options
        .reporters()
        .filter_map(file_of)
        .filter_map(|path| std::path::absolute(path).ok())
        .collect()
}

/// Creates the reporters. Their files are opened now, so that a bad path is found before the build.
pub fn open_reporters<'a>(
    options: &HarnessOptions,
    console: &'a Console,
) -> Result<Vec<Box<dyn Reporter + 'a>>> {
    let on_stdout = options
        .reporters()
        .filter(|choice| writes_to_stdout(choice));
    if on_stdout.count() > 1 {
        bail!(
            "two reporters cannot both write to stdout\n  help: give one a path, as in --reporter junit=report.xml"
        );
    }

    let mut reporters = Vec::new();
    for choice in options.reporters() {
        let writer = open_writer(choice, console)?;
        reporters.push(choice.format.reporter(writer));
    }
    if !options.reporters().any(writes_to_stderr) {
        if let Some(bar) = progress_bar(console) {
            reporters.push(bar);
        }
        reporters.push(ReporterFormat::Brief.reporter(stderr_writer(console)));
    }
    Ok(reporters)
}

fn file_of(choice: &ReporterChoice) -> Option<&Path> {
    choice.path.as_deref().filter(|path| !means_stdout(path))
}

fn writes_to_stdout(choice: &ReporterChoice) -> bool {
    file_of(choice).is_none() && !writes_to_stderr(choice)
}

fn writes_to_stderr(choice: &ReporterChoice) -> bool {
    choice.path.is_none() && choice.format.is_for_people()
}

fn open_writer<'a>(choice: &ReporterChoice, console: &'a Console) -> Result<Writer<'a>> {
    let format = &choice.format;
    let writer: Writer<'a> = match file_of(choice) {
        Some(path) if *format == ReporterFormat::Junit => whole_file_writer(path)?,
        Some(path) if format.is_for_people() => Box::new(StripStream::new(create_file(path)?)),
        Some(path) => Box::new(create_file(path)?),
        None if writes_to_stderr(choice) => stderr_writer(console),
        None if format.is_for_people() => Box::new(FnWriter(|bytes: &[u8]| {
            console.print(&String::from_utf8_lossy(bytes))
        })),
        None => Box::new(FnWriter(|bytes: &[u8]| console.print_bytes(bytes))),
    };
    Ok(writer)
}

fn stderr_writer(console: &Console) -> Writer<'_> {
    Box::new(FnWriter(|bytes: &[u8]| {
        console.eprint(&String::from_utf8_lossy(bytes));
        Ok(())
    }))
}

/// Creates a file and its folders. Writing straight to it suits a format that is read as it grows.
fn create_file(path: &Path) -> Result<File> {
    let context = || format!("cannot write {}", path.display());
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(context)?;
    }
    File::create(path).with_context(context)
}

/// Returns a writer that replaces the whole file on each write.
///
/// An earlier run's file is removed at once, so that nobody takes it for this run's.
fn whole_file_writer(path: &Path) -> Result<Writer<'static>> {
    let is_link_or_device =
        path.is_symlink() || (path.exists() && !path.is_file() && !path.is_dir());
    if !is_link_or_device {
        // Creating the file first proves that the path can be written.
        create_file(path)?;
        fs::remove_file(path)?;
    }
    let path = path.to_owned();
    Ok(Box::new(FnWriter(move |bytes: &[u8]| {
        write_file(&path, bytes).map_err(io::Error::other)
    })))
}

/// A writer that passes the whole of each write to a function.
struct FnWriter<F>(F);

impl<F: FnMut(&[u8]) -> io::Result<()>> Write for FnWriter<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self(write_all) = self;
        write_all(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
