//! Showing what happens: notices on stderr, JSON Lines, a status line and the plan.

mod annotation;
mod dropped;
mod hint;
mod json;
mod logger;
mod notice;
mod plan;
mod repeats;
mod status;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use annotation::Annotation;
use anyhow::{Context, Result};
pub use logger::{Level, Logger, Verbosity, count, defuse, for_log, printable};
use notice::Notices;
pub use plan::plan;
use repeats::Repeats;
pub use status::{Tally, countdown};

use crate::engine::{Observer, Task};
use crate::policy::Exit;
use crate::run::Report;
use crate::supervisor::{Incident, OutputSink, Outputs};
use crate::sys::Room;

#[derive(Clone, Debug)]
pub struct Reporting {
    pub logger: Logger,
    /// What to call a run, instead of its program.
    pub name: Option<String>,
    pub events: Option<PathBuf>,
    /// The user did not choose to hold stdout, so may wonder where it is.
    pub explains_holding: bool,
    /// The user gave a time limit and no count, so may expect attempts to go on until then.
    pub suggests_forever: bool,
}

impl Reporting {
    /// With no name, and none of the advice that is meant for `retry`'s own command line.
    pub fn plain(logger: Logger, events: Option<PathBuf>) -> Self {
        Self { logger, name: None, events, explains_holding: false, suggests_forever: false }
    }

    fn name_of(&self, task: &Task) -> String {
        let job_name = task.job.as_ref().map(|job| &job.job_name);
        self.name.as_ref().or(job_name).cloned().unwrap_or_else(|| task.program())
    }
}

pub struct Reporter {
    notices: Notices,
    annotation: Annotation,
    events: Option<Rc<OutputSink>>,
}

impl Reporter {
    pub fn open(
        reporting: &Reporting,
        outputs: &Rc<Outputs>,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let open = |path: &Path| {
            outputs
                .open(path, deadline)
                .with_context(|| format!("cannot open the --events file {}", path.display()))
        };
        let events = reporting.events.as_deref().map(open).transpose()?;
        let notices = Notices::new(reporting.clone(), outputs);
        Ok(Self { notices, annotation: Annotation::default(), events })
    }
}

impl Observer for Reporter {
    fn report(&mut self, task: &Task, report: &Report) {
        if let Some(events) = &self.events
            && let Some(line) = json::line(task, self.notices.reporting.name_of(task), report)
        {
            // In one piece, so that the lines of processes that share the file do not mix.
            events.write(line.as_bytes());
            if let Some(error) = events.failure() {
                self.notices
                    .log(Level::Error, &format!("cannot write to the --events file: {error}"));
                self.events = None;
            }
        }
        self.notices.report(task, report);
        if let Report::Finished(ending) = report {
            self.annotation.record(&self.notices.reporting, task, ending);
        }
    }

    fn incident(&mut self, task: &Task, incident: &Incident) {
        self.notices.incident(task, incident);
    }

    fn close(&mut self, sum_up: &dyn Fn()) {
        self.notices.sum_up_omitted();
        sum_up();
        self.annotation.write(&self.notices.outputs);
    }
}

/// Says so if the end of stdout was given up on when time ran out.
pub fn explain_cut_output(exit: Exit, logger: Logger, outputs: &Outputs) {
    let is_cut = outputs.stdout.loss().is_some_and(|error| error.kind() == ErrorKind::TimedOut);
    if is_cut && !matches!(exit, Exit::Signal(_)) {
        let text = "stdout is cut short: its reader was taking nothing when --total-timeout passed";
        logger.log(Level::Error, text, outputs);
    }
}

/// Returns how many children there is room for.
pub fn warn_of_few_slots(Room { children, short_limit }: Room, logger: Logger) -> usize {
    if let Some(limit) = short_limit {
        let text = format!("running {children} at a time: raise `ulimit -n` from {limit} for more");
        logger.log_now(Level::Warning, &text);
    }
    children
}
