//! The trait through which a caller receives the events of a run.

use std::io;

use crate::harness::event::Event;

/// Receives the events of a run of tests, one at a time.
pub trait Reporter: Send {
    /// Handles one event. An error does not stop the tests, but the run returns it at its end.
    fn report(&mut self, event: &Event<'_>) -> io::Result<()>;
}

/// Each reporter gets every event, even after another has failed. The first error is returned.
impl Reporter for Vec<Box<dyn Reporter + '_>> {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        let mut result = Ok(());
        for reporter in self {
            let reported = reporter.report(event);
            result = result.and(reported);
        }
        result
    }
}

/// The reporter for a run that is made for its effects, and not for the user to see.
pub(crate) struct Silent;

impl Reporter for Silent {
    fn report(&mut self, _: &Event<'_>) -> io::Result<()> {
        Ok(())
    }
}
