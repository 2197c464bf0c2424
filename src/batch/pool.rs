//! Feeding items to the engine as it has room for them.

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::delivery::Delivery;
use super::failed::FailedList;
use super::results::Results;
use super::resume::DoneList;
use super::{Batch, Item, Items, Template};
use crate::engine::{Engine, Label, Output, Step, Task, new_id};
use crate::gate;
use crate::policy::Exit;
use crate::report::{Level, Reporter, explain_cut_output, warn_of_few_slots};
use crate::run::{Ending, Run, Settings};
use crate::single::StdoutMode;
use crate::supervisor::{Input, Key, Outputs, Replayable, Role, Supervisor};
use crate::sys::{self, Group};
use crate::wait::Services;

/// Input pauses while this many items wait, for a retry or for their turn to deliver.
const MOST_WAITING: usize = 10_000;
/// How much stderr an item keeps through a wait, since thousands may be waiting.
const STDERR_WHILE_WAITING: usize = 1 << 10;
const REDRAW: Duration = Duration::from_millis(100);

pub struct Pool {
    engine: Engine,
    outputs: Rc<Outputs>,
    items: Items,
    template: Template,
    settings: Rc<Settings>,
    inputs: Vec<Input>,
    output: Output,
    group: Group,
    fails_fast: bool,
    delivery: Delivery,
    results: Results,
    services: Services,
    submitted: Key,
    started: Instant,
    deadline: Option<Instant>,
    redraw_at: Option<Instant>,
}

impl Pool {
    pub fn new(batch: Batch) -> Result<Self> {
        let Batch { settings, reporting, .. } = batch;
        let (logger, started, outputs) = (reporting.logger, Instant::now(), Outputs::new());
        let deadline = settings.policy.timeouts.total.map(|total| started + total);
        let items = Items::open(&batch.list, batch.separator)?;
        let open_list = |path| FailedList::create(path, &items, &outputs, deadline);
        let failed = batch.failed_to.as_deref().map(open_list).transpose()?;
        let open_done = |path| DoneList::open(path, &items, batch.failed_to.as_deref());
        let done = batch.resume.as_deref().map(open_done).transpose()?;
        let named = Replayable::named_in(batch.template.words(), settings.spool_limit);
        let mut inputs = vec![Input::Null];
        inputs.extend(named.into_iter().map(|source| Input::Replayed(source.shared())));

        let shows_progress =
            logger.is_enabled(Level::Warning) && outputs.can_show_status() && !items.is_typed();
        if shows_progress {
            outputs.keep_status();
        }
        let descriptors = settings.descriptors_per_attempt() + inputs.len() as u64;
        let slots = warn_of_few_slots(sys::make_room_for(batch.jobs, descriptors), logger);
        let reporter = Reporter::open(&reporting, &outputs, deadline)?;
        let supervisor = Supervisor::new(Role::Wrapper, &outputs)?.watch_reader();
        let is_live = batch.stdout == StdoutMode::Live || outputs.stdout.is_discarded();
        Ok(Self {
            services: batch.services,
            engine: Engine::new(supervisor, slots, gate::Files, reporter),
            items,
            inputs,
            output: if is_live { Output::Live } else { Output::Returned },
            // At a terminal, items share our group so that they can prompt and be suspended with us.
            group: if sys::has_terminal() { Group::Shared } else { Group::Own },
            fails_fast: batch.fails_fast,
            delivery: Delivery::new(batch.keeps_order, settings.spool_limit, &outputs),
            results: Results::new(
                failed,
                done,
                batch.template.has_fixed_program(),
                logger,
                &outputs,
            ),
            template: batch.template,
            submitted: 0,
            started,
            deadline,
            redraw_at: shows_progress.then_some(started + REDRAW),
            settings: Rc::new(settings),
            outputs,
        })
    }

    pub fn run(mut self) -> Result<Exit> {
        self.results.exit =
            self.services.wait(&mut self.engine, self.results.logger, &self.outputs)?;
        loop {
            self.note_delivered();
            if !self.engine.is_halted() && self.should_stop() {
                self.engine.halt();
            }
            let wants_input = self.submit_items()?;
            if self.engine.is_empty() && !wants_input && !self.is_paused() {
                return self.finish();
            }
            self.redraw();
            let source = self.items.source().filter(|_| wants_input);
            let deadline = self.deadline.filter(|_| !self.engine.is_halted());
            match self.engine.next(source, deadline.into_iter().chain(self.redraw_at).min())? {
                Step::Ready => {
                    let result = self.items.read_more();
                    self.results.error = self.results.error.take().or(result.err());
                }
                Step::Waiting(mut task, wait) => {
                    task.keep_stderr_tail(STDERR_WHILE_WAITING);
                    self.engine.submit(task, wait);
                }
                Step::Finished(task, ending) => self.end_item(*task, &ending),
                Step::GivingUp if self.fails_fast && !self.engine.is_halted() => self.engine.halt(),
                Step::Committed(key) => self.delivery.stall(key, &mut self.engine),
                Step::Signal(signal) => self.engine.cancel_all(signal),
                Step::Blocked(_) | Step::GivingUp | Step::Woken => {}
            }
        }
    }

    fn end_item(&mut self, mut task: Task, ending: &Ending) {
        self.results.record(&task, ending);
        let mut succeeded = task.item.take().filter(|_| *ending == Ending::Succeeded);
        // With no output, it need not wait for the items before it.
        if let Some(item) = succeeded.take_if(|_| task.captured.sizes.stdout == 0) {
            self.results.note_done(&item);
        }
        self.delivery.end(task.key, task.returned, succeeded, &mut self.engine);
    }

    fn note_delivered(&mut self) {
        while let Some(item) = self.delivery.next_delivered() {
            self.results.note_done(&item);
        }
    }

    fn should_stop(&self) -> bool {
        self.is_late()
            || self.outputs.stdout.failure().is_some()
            || self.results.is_hopeless
            || self.fails_fast && self.results.tally.failed > 0
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    fn takes_items(&self) -> bool {
        !self.engine.is_halted() && self.results.error.is_none()
    }

    fn has_room(&self) -> bool {
        self.engine.has_room()
            && self.engine.sleeping() + self.delivery.backlog() < MOST_WAITING
            && !self.delivery.is_full()
    }

    fn is_paused(&self) -> bool {
        self.takes_items() && !self.has_room() && !self.items.is_exhausted()
    }

    /// Returns whether there is room for an item that has not been read yet.
    fn submit_items(&mut self) -> Result<bool> {
        while self.takes_items() && self.has_room() {
            match self.items.next_item() {
                Ok(Some(item)) if self.results.skips(&item.text) => {}
                Ok(Some(item)) => self.submit(item)?,
                Ok(None) => return Ok(self.items.source().is_some()),
                Err(error) => self.results.error = Some(error),
            }
        }
        Ok(false)
    }

    fn submit(&mut self, Item { number, text }: Item) -> Result<()> {
        let run = Run::new(self.settings.clone(), self.template.fill(&text), self.deadline);
        let mut task = Task::new(self.submitted, new_id()?, run);
        task.label = Label::Item(number);
        task.item = Some(text);
        task.inputs = self.inputs.clone();
        task.output = self.output;
        task.group = self.group;
        self.submitted += 1;
        self.engine.submit(task, self.settings.policy.schedule.initial_delay);
        Ok(())
    }

    fn redraw(&mut self) {
        let now = Instant::now();
        if self.redraw_at.is_some_and(|at| at <= now) {
            let tally = &self.results.tally;
            let ended = (tally.succeeded + tally.failed) as f64 / self.submitted.max(1) as f64;
            // Skipped items are no part of this batch's work.
            let skipped = tally.skipped as f64 / (tally.skipped + self.submitted).max(1) as f64;
            let share = self
                .items
                .share_taken()
                .map(|taken| taken * (1.0 - skipped) * ended / (1.0 - taken * skipped));
            self.outputs.show_status(&tally.progress(
                self.engine.sleeping(),
                share,
                now - self.started,
            ));
            self.redraw_at = Some(now + REDRAW);
        }
    }

    fn finish(mut self) -> Result<Exit> {
        let was_late = self.is_late();
        self.drain()?;
        self.note_delivered();
        self.results.close(&mut self.items, self.delivery.take_undelivered())?;
        self.drain()?;
        self.engine.close_report(|| self.results.summarise());
        let exit = self.results.final_exit(was_late, self.is_late());
        let exit = self.engine.cancelled_by().map_or(exit, Exit::Signal);
        let exit =
            self.engine.flush(exit, self.deadline, self.settings.policy.timeouts.kill_after)?;
        explain_cut_output(exit, self.results.logger, &self.outputs);
        Ok(exit)
    }

    fn drain(&mut self) -> Result<()> {
        if let Some(signal) =
            self.engine.drain(self.deadline, self.settings.policy.timeouts.kill_after)?
        {
            self.engine.cancel_all(signal);
        }
        Ok(())
    }
}
