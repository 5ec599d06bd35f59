//! Lets the thread that has started a launch interrupt it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::work::Work;
use crate::{Error, INTERRUPT_INTERVAL, Interrupt, Result};

pub(super) struct Watch<'w, 'i> {
    work: &'w Work<'w>,
    interrupt: &'w mut Interrupt<'i>,
    /// Unset at first, so that a short launch never reads the clock.
    asked: Option<Instant>,
    outcome: Result<()>,
}

impl<'w, 'i> Watch<'w, 'i> {
    pub(super) fn new(work: &'w Work<'w>, interrupt: &'w mut Interrupt<'i>) -> Self {
        Self { work, interrupt, asked: None, outcome: Ok(()) }
    }

    /// Asks the caller, and stops the work if it says so.
    fn ask(&mut self) {
        if self.outcome.is_err() {
            return;
        }
        // A panic must not unwind past gangs that are paused.
        self.outcome = match catch_unwind(AssertUnwindSafe(&mut *self.interrupt)) {
            Ok(false) => return,
            Ok(true) => Err(Error::Interrupted),
            Err(_) => Err(Error::System("the interrupt function panicked".into())),
        };
        self.work.stop();
    }

    pub(super) fn ask_if_due(&mut self) {
        if self.asked.get_or_insert_with(Instant::now).elapsed() >= INTERRUPT_INTERVAL {
            self.ask();
            self.asked = Some(Instant::now());
        }
    }

    /// What the launch gives, if its blocks gave this.
    pub(super) fn finish(self, blocks: Result<()>) -> Result<()> {
        self.outcome.and(blocks)
    }
}
