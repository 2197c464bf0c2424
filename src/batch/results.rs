//! How a batch's items ended: the counts, the failed list and the exit code.

use std::ffi::{OsStr, OsString};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};

use super::Items;
use super::failed::FailedList;
use super::give_ups::GiveUps;
use super::resume::DoneList;
use crate::engine::{Label, Task};
use crate::policy::{Exit, Failure, Limit, SpawnError, Stop};
use crate::report::{Level, Logger, Tally};
use crate::run::{Ending, Verdict};
use crate::supervisor::Outputs;

/// How long a batch that stops early goes on reading a pipe, to list the items in it.
const LONGEST_PIPE_READ: Duration = Duration::from_secs(1);

pub struct Results {
    pub tally: Tally,
    /// An item has failed in a way that every other one would.
    pub is_hopeless: bool,
    /// Why the list could not be read to its end, or the `--resume` file written.
    pub error: Option<Error>,
    pub logger: Logger,
    outputs: Rc<Outputs>,
    failed: Option<FailedList>,
    done: Option<DoneList>,
    give_ups: GiveUps,
    has_fixed_program: bool,
    /// Some items were cancelled, or never started.
    is_unfinished: bool,
    /// An exit that says more than "some item failed".
    pub exit: Option<Exit>,
}

impl Results {
    pub fn new(
        failed: Option<FailedList>,
        done: Option<DoneList>,
        has_fixed_program: bool,
        logger: Logger,
        outputs: &Rc<Outputs>,
    ) -> Self {
        Self {
            tally: Tally::default(),
            is_hopeless: false,
            error: None,
            logger,
            outputs: outputs.clone(),
            failed,
            done,
            give_ups: GiveUps::default(),
            has_fixed_program,
            is_unfinished: false,
            exit: None,
        }
    }

    /// Whether an earlier batch has done this item, so that it is to be skipped.
    pub fn skips(&mut self, item: &OsStr) -> bool {
        let is_done = self.done.as_mut().is_some_and(|done| done.claim(item));
        self.tally.skipped += u64::from(is_done);
        is_done
    }

    /// For an item that has succeeded, once its output is out.
    pub fn note_done(&mut self, item: &OsStr) {
        if let Some(Err(error)) = self.done.as_mut().map(|done| done.add(item)) {
            self.error.get_or_insert(error);
            // One more entry could join on to a torn one.
            self.done = None;
            self.is_hopeless = true;
        }
    }

    pub fn record(&mut self, task: &Task, ending: &Ending) {
        let (item, attempts) =
            (task.item.as_deref().unwrap_or_default(), task.run.history.attempts);
        self.tally.retried += u64::from(attempts > 1);
        match ending {
            Ending::Succeeded => self.tally.succeeded += 1,
            // Exit 0 from a trap says that the clean-up went well, not that the work was done.
            Ending::Cancelled(_) | Ending::Abandoned => self.leave_unfinished(item),
            Ending::GaveUp(stop, exit) => {
                self.tally.failed += 1;
                self.list(item);
                let verdict = task.attempt.as_ref().map(|(attempt, _)| &attempt.verdict);
                let is_hopeless = match verdict {
                    Some(Verdict::Failed(Failure::NotStarted(
                        SpawnError::NotFound | SpawnError::NotExecutable,
                        _,
                    ))) => self.has_fixed_program,
                    Some(Verdict::Failed(Failure::TimedOut(Limit::Total))) => true,
                    _ => matches!(stop, Stop::Error(_)),
                };
                self.is_hopeless |= is_hopeless;
                if let (Label::Item(number), false) = (task.label, is_hopeless) {
                    self.give_ups.add(
                        number,
                        match verdict {
                            Some(Verdict::Failed(failure)) => format!("{failure}; {stop}"),
                            _ => stop.to_string(),
                        },
                    );
                }
                if is_hopeless || *stop == Stop::OutOfTime && attempts == 0 {
                    self.exit.get_or_insert(*exit);
                }
            }
        }
    }

    fn leave_unfinished(&mut self, item: &OsStr) {
        self.tally.unfinished += 1;
        self.list(item);
    }

    fn list(&mut self, item: &OsStr) {
        if let Some(failed) = &mut self.failed {
            failed.add(item);
        }
    }

    /// Accounts for the items that never started or were not delivered, and writes the failed list.
    pub fn close(&mut self, items: &mut Items, undelivered: Vec<OsString>) -> Result<()> {
        let is_partial = self.list_unstarted(items)?;
        self.is_unfinished = is_partial || self.tally.unfinished > 0;
        for item in undelivered {
            self.tally.succeeded -= 1;
            self.leave_unfinished(&item);
        }
        if let Some(failed) = &mut self.failed {
            failed.commit(items);
            if is_partial {
                let text = "--failed-to lists only the items already read from the pipe";
                self.logger.log(Level::Error, text, &self.outputs);
            }
        }
        Ok(())
    }

    /// Returns whether a pipe may have held more.
    fn list_unstarted(&mut self, items: &mut Items) -> Result<bool> {
        let give_up_at = Instant::now() + LONGEST_PIPE_READ;
        loop {
            match items.next_item() {
                Ok(Some(item)) if self.skips(&item.text) => {}
                Ok(Some(item)) => self.leave_unfinished(&item.text),
                Ok(None) if items.source().is_none() => return Ok(false),
                Ok(None) if items.is_file() => items.read_more()?,
                Ok(None) => {
                    let now = Instant::now();
                    let is_wanted = self.failed.is_some() && !items.is_typed() && now < give_up_at;
                    if !is_wanted || !items.read_by(Some(now + LONGEST_PIPE_READ / 5))? {
                        return Ok(true);
                    }
                }
                Err(error) => {
                    self.error.get_or_insert(error);
                    if let Some(failed) = &mut self.failed {
                        failed.add_rest_of(items)?;
                    }
                    return Ok(items.source().is_some());
                }
            }
        }
    }

    fn errors(&self) -> Vec<String> {
        let error = self.error.as_ref().map(|error| format!("{error:#}"));
        error.into_iter().chain(self.failed.as_ref().and_then(FailedList::failure)).collect()
    }

    pub fn summarise(&self) {
        for error in &self.errors() {
            self.logger.log(Level::Error, error, &self.outputs);
        }
        for line in self.give_ups.lines() {
            self.logger.log(Level::Failure, &line, &self.outputs);
        }
        if let Some(summary) = self.tally.summary() {
            let level = if self.tally.failed > 0 { Level::Failure } else { Level::Warning };
            self.logger.log(level, &summary, &self.outputs);
        }
    }

    /// `was_late` is about the items, and `is_late` about writing the failed list after them.
    pub fn final_exit(&self, was_late: bool, is_late: bool) -> Exit {
        let has_errors = !self.errors().is_empty();
        match self.exit {
            _ if has_errors && is_late => Exit::TIMED_OUT,
            _ if has_errors => Exit::OWN_ERROR,
            Some(exit) => exit,
            None if self.is_unfinished && self.outputs.stdout.reader_is_gone() => Exit::READER_GONE,
            None if self.is_unfinished && was_late => Exit::TIMED_OUT,
            None if self.is_unfinished || self.tally.failed > 0 => Exit::SOME_FAILED,
            None => Exit::SUCCESS,
        }
    }
}
