//! The last step of a process: getting its output to the readers.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use super::{Engine, Step};
use crate::policy::{Exit, Signal};
use crate::sys::Stdout;

impl Engine {
    /// See [`Observer::close`](super::Observer::close).
    pub fn close_report(&mut self, sum_up: impl Fn()) {
        self.observer.close(&sum_up);
    }

    /// Waits until all output is written, or until a signal comes, which it returns.
    ///
    /// From the deadline or a cancel on, it waits only `grace` for a reader that takes nothing.
    pub fn drain(
        &mut self,
        deadline: Option<Instant>,
        grace: Duration,
    ) -> io::Result<Option<Signal>> {
        let now = Instant::now();
        let from = self.cancelled_by.map(|_| now).or(deadline).map(|from| from.max(now));
        let mut interruption = None;
        self.outputs.clear_status();
        while !self.outputs.are_idle() && interruption.is_none() {
            let give_up_at =
                from.map(|from| from.max(self.outputs.last_progress().unwrap_or(from)) + grace);
            if give_up_at.is_some_and(|at| at <= Instant::now()) {
                break;
            }
            if let Step::Signal(signal) = self.next(None, give_up_at)? {
                interruption = Some(signal);
            }
        }
        self.outputs.abandon_queued();
        Ok(interruption)
    }

    /// Drains the output, and returns how the process should end.
    pub fn flush(
        &mut self,
        exit: Exit,
        deadline: Option<Instant>,
        grace: Duration,
    ) -> io::Result<Exit> {
        if let Some(signal) =
            self.drain(deadline, grace)?.or_else(|| self.supervisor.release_signals())
        {
            return Ok(Exit::Signal(signal));
        }
        let Some(error) = self.outputs.stdout.loss() else { return Ok(exit) };
        match (exit, error.kind()) {
            (Exit::SUCCESS, ErrorKind::TimedOut) => Ok(Exit::READER_GONE),
            (Exit::Signal(_), _) | (_, ErrorKind::TimedOut) => Ok(exit),
            (_, ErrorKind::BrokenPipe) => Ok(Exit::READER_GONE),
            _ => Err(Stdout::explain(error)),
        }
    }
}
