//! Our own process group: who is in it, and whether a signal was sent to all of it.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};

/// A process that a command of ours has started, or that command itself.
pub(crate) struct Descendant {
    pub(crate) pid: u32,
    pub(crate) is_in_our_group: bool,
}

/// An idle process in our group, which any stop signal ends.
///
/// A signal does not say whether it was sent to us alone or to the whole group, but this process dies
/// only of the second kind. It is a `cat`, which also ends by itself if we are killed.
pub(crate) struct GroupWitness {
    cat: Option<Child>,
}

impl GroupWitness {
    pub(crate) fn start() -> Self {
        // No signal is ever passed on there.
        if cfg!(windows) {
            return Self { cat: None };
        }
        let cat = Command::new("/bin/cat");
        let cat_on_path = Command::new("cat");
        Self {
            cat: spawn_piped(cat).or_else(|_| spawn_piped(cat_on_path)).ok(),
        }
    }

    /// Returns whether the group has had a signal. Where there is no `cat` the answer is no, since a
    /// signal that arrives twice does less harm than one that never does.
    pub(crate) fn was_signalled(&mut self) -> bool {
        // A process with a deadly signal on its way cannot answer, however slow it is to die.
        self.cat.as_mut().is_some_and(|cat| echo(cat).is_err())
    }
}

impl Drop for GroupWitness {
    fn drop(&mut self) {
        if let Some(cat) = &mut self.cat {
            _ = cat.kill();
            _ = cat.wait();
        }
    }
}

fn spawn_piped(mut command: Command) -> io::Result<Child> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
}

/// Sends a byte through `cat`, and waits until it is back.
fn echo(cat: &mut Child) -> io::Result<()> {
    let input = cat.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
    input.write_all(b"\n")?;
    let output = cat.stdout.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
    output.read_exact(&mut [0])
}
