//! What a run reports, in words.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Instant;

use bytesize::ByteSize;

use super::annotation::needed_retries;
use super::{Level, Repeats, Reporting, count, dropped, hint};
use crate::engine::{Label, Task};
use crate::policy::duration::show;
use crate::policy::{Barrier, Exit, Failure, Rule, SpawnError, Stop, Stream};
use crate::run::{Attempt, Ending, Next, Report, Verdict};
use crate::streams::Slice;
use crate::supervisor::{Incident, Outputs};
use crate::sys;

pub struct Notices {
    pub reporting: Reporting,
    repeats: Repeats,
    pub outputs: Rc<Outputs>,
    has_explained_holding: bool,
    /// Whether the reader of stderr would have seen stdout too. Finding out is slow.
    stdout_is_seen: OnceCell<bool>,
}

impl Notices {
    pub fn new(reporting: Reporting, outputs: &Rc<Outputs>) -> Self {
        Self {
            reporting,
            repeats: Repeats::new(),
            outputs: outputs.clone(),
            has_explained_holding: false,
            stdout_is_seen: OnceCell::new(),
        }
    }

    pub fn log(&self, level: Level, text: &str) {
        self.reporting.logger.log(level, text, &self.outputs);
    }

    fn is_verbose(&self) -> bool {
        self.reporting.logger.is_enabled(Level::Verbose)
    }

    /// Begins the line with which task it is about.
    fn log_about(&self, task: &Task, level: Level, text: &str) {
        // An item may hold a secret, like any argument, so only `-v` shows it.
        match (task.label, task.item.as_ref().filter(|_| self.is_verbose())) {
            (Label::Only, _) => self.log(level, text),
            (Label::Item(number), None) => self.log(level, &format!("item {number}: {text}")),
            (Label::Item(number), Some(item)) => {
                self.log(level, &format!("item {number} ({}): {text}", item.display()));
            }
            (Label::Job(id), _) => self.log(level, &format!("job {id}: {text}")),
        }
    }

    /// Like `log_about`, for a notice that a large batch may only count, under `kind`.
    fn log_repeatable(&mut self, task: &Task, level: Level, text: &str, kind: &str) {
        let may_omit = matches!(task.label, Label::Item(_))
            && level != Level::Error
            && self.reporting.logger.is_enabled(level)
            && !self.is_verbose();
        if !(may_omit && self.repeats.omits(kind)) {
            self.log_about(task, level, text);
        }
    }

    pub fn sum_up_omitted(&mut self) {
        self.repeats.sum_up(self.reporting.logger, &self.outputs);
    }

    pub fn report(&mut self, task: &Task, report: &Report) {
        if let Label::Item(_) = task.label {
            self.repeats.sum_up_if_due(self.reporting.logger, &self.outputs);
        }
        match report {
            Report::AttemptFinished(attempt, next) => self.attempt_finished(task, attempt, next),
            Report::Finished(Ending::GaveUp(stop, _)) => {
                let (level, text) = self.gave_up(task, stop);
                self.log_repeatable(task, level, &text, "gave up");
            }
            Report::HookFailed(hook, failure) => {
                let text = format!("the {hook} hook failed ({failure})");
                self.log_repeatable(task, Level::Warning, &text, &text);
            }
            Report::Blocked(Barrier::Circuit(_) | Barrier::Pause, why) => {
                self.log_repeatable(task, Level::Warning, &format!("waiting: {why}"), "waiting");
            }
            Report::Finished(Ending::Succeeded) if needed_retries(task) => {
                let text = self.succeeded(task);
                self.log_repeatable(task, Level::Warning, &text, "succeeded on a retry");
            }
            _ if self.is_verbose() => {
                if let Some(text) = self.detail(task, report) {
                    self.log_about(task, Level::Verbose, &text);
                }
            }
            _ => {}
        }
    }

    /// What only `-v` says.
    fn detail(&self, task: &Task, report: &Report) -> Option<String> {
        Some(match report {
            Report::Blocked(_, why) => format!("waiting: {why}"),
            Report::AttemptStarted => {
                format!("{} starts {}", attempt_name(task), self.reporting.name_of(task))
            }
            Report::Waited { planned, actual } => {
                format!("waited {} (planned {})", show(*actual), show(*planned))
            }
            Report::Finished(Ending::Succeeded) => self.succeeded(task),
            Report::Finished(Ending::Cancelled(_)) => "cancelled by a signal".into(),
            Report::Finished(Ending::Abandoned) => "left unfinished".into(),
            _ => return None,
        })
    }

    fn attempt_finished(&mut self, task: &Task, attempt: &Attempt, next: &Next) {
        let until_fail = task.run.settings.policy.success.until_fail;
        let is_success = matches!((&attempt.verdict, next), (Verdict::Succeeded, Next::End(_)));
        if is_success && !until_fail && !self.is_verbose() {
            return;
        }
        let (name, outcome) = (attempt_name(task), &attempt.outcome);
        let (level, mut text) = match (&attempt.verdict, next) {
            // The line that gives up says it all.
            (Verdict::Failed(_), Next::End(Ending::GaveUp(..))) if !self.is_verbose() => return,
            (Verdict::Failed(Failure::NotStarted(error, _)), Next::End(_))
                if *error != SpawnError::Transient =>
            {
                return;
            }
            (Verdict::Failed(Failure::Exit(Exit::SUCCESS)), _) if until_fail => {
                (Level::Warning, format!("{name} passed"))
            }
            (Verdict::Failed(failure), _) => (Level::Warning, format!("{name} failed ({failure})")),
            (Verdict::Succeeded, _) if until_fail => {
                let how = outcome.timed_out.map_or(Failure::Exit(outcome.exit), Failure::TimedOut);
                (Level::Warning, format!("caught a failure on {name} ({how})"))
            }
            (Verdict::Succeeded, _) => {
                (Level::Verbose, format!("{name} succeeded ({})", outcome.exit))
            }
            (Verdict::Unjudged, _) => (Level::Verbose, format!("{name} ended ({})", outcome.exit)),
        };
        let kind = text.replacen(&name, "attempt", 1);
        let mut quotes_stdout = false;
        if self.is_verbose() {
            text += &format!(" after {}", show(outcome.ran));
        }
        if let Next::Again { wait, rule } = next {
            text += &format!("; next in {}", show(*wait));
            if self.is_verbose() {
                text += &format!(" because {rule}{}", quoted_line(rule));
                let findings = &outcome.findings;
                if let Some(asked) =
                    findings.stderr.asked_delay.as_ref().or(findings.stdout.asked_delay.as_ref())
                {
                    text += &format!(", and the output asked for '{asked:.40}'");
                }
            }
            if let Some(held) = task.captured.held.as_ref().filter(|held| held.bytes.size() > 0) {
                quotes_stdout = self.show_dropped(&held.bytes);
                let shown = if quotes_stdout { "its end is above" } else { "--live shows it" };
                text += &format!("; dropped {} of stdout ({shown})", ByteSize(held.bytes.size()));
            }
        }
        if let Some(name) = &self.reporting.name {
            text = format!("{name}: {text}");
        }
        // A quotation needs the line that says whose it is.
        if quotes_stdout {
            self.log_about(task, level, &text);
        } else {
            self.log_repeatable(task, level, &text, &kind);
        }
    }

    /// Returns whether this is a place for it.
    fn show_dropped(&self, stdout: &Slice) -> bool {
        let is_seen = || self.outputs.stdout_is_log() || sys::is_seen_with_stderr();
        if !self.reporting.explains_holding || !self.stdout_is_seen.get_or_init(is_seen) {
            return false;
        }
        let Some(text) = dropped::quote_end(stdout) else { return false };
        self.outputs.write(Stream::Stderr, text.as_bytes());
        true
    }

    fn succeeded(&self, task: &Task) -> String {
        let attempts = count(task.run.history.attempts, "attempt");
        format!("{} succeeded after {attempts}", self.reporting.name_of(task))
    }

    fn gave_up(&self, task: &Task, stop: &Stop) -> (Level, String) {
        let (name, run) = (self.reporting.name_of(task), &task.run);
        let attempts = count(run.history.attempts, "attempt");
        let mut text = match task.attempt.as_ref().map(|(attempt, _)| &attempt.verdict) {
            Some(Verdict::Failed(Failure::NotStarted(SpawnError::NotFound, _))) => {
                let program = task.program();
                let hint = hint::for_missing(&program).map(|hint| format!("; {hint}"));
                let hint = hint.unwrap_or_default();
                return (Level::Error, format!("{program}: command not found{hint}"));
            }
            Some(Verdict::Failed(Failure::NotStarted(error, why)))
                if *error != SpawnError::Transient =>
            {
                return (Level::Error, why.clone());
            }
            Some(Verdict::Failed(Failure::Exit(Exit::SUCCESS)))
                if run.settings.policy.success.until_fail =>
            {
                format!("caught no failure of {name} in {attempts}: {stop}")
            }
            _ if run.history.attempts == 0 => format!("did not run {name}: {stop}"),
            Some(Verdict::Failed(failure)) => {
                format!("gave up on {name} after {attempts} ({failure}): {stop}")
            }
            _ => format!("gave up on {name} after {attempts}: {stop}"),
        };
        let has_time = run.deadline.is_some_and(|deadline| Instant::now() < deadline);
        match stop {
            Stop::Error(_) => return (Level::Error, text),
            Stop::Rule(rule) if self.is_verbose() => text += &quoted_line(rule),
            Stop::NoRetriesLeft if has_time && self.reporting.suggests_forever => {
                text += "; add --forever to go on until --total-timeout";
            }
            _ => {}
        }
        (Level::Failure, text)
    }

    pub fn incident(&mut self, task: &Task, incident: &Incident) {
        let (level, text) = match incident {
            Incident::Overflow(why) => {
                (Level::Warning, format!("{why}; {} will not be retried", attempt_name(task)))
            }
            Incident::HeldLong
                if self.reporting.explains_holding && !self.has_explained_holding =>
            {
                self.has_explained_holding = true;
                let text =
                    "stdout is held until the attempt ends, in case it fails; --live streams it";
                (Level::Warning, text.into())
            }
            // Input that failed ends the run, with a notice of its own.
            Incident::HeldLong | Incident::InputFailed(_) | Incident::InputTaken => return,
            Incident::LogFailed(error) => {
                (Level::Error, format!("cannot write to the --log-dir: {error}"))
            }
            Incident::MayNotSignal(pid) => {
                let fix = "to limit another user's command, run retry as that user";
                (
                    Level::Error,
                    format!(
                        "not permitted to signal process {pid}, so waiting for it to end; {fix}"
                    ),
                )
            }
        };
        self.log_about(task, level, &text);
    }
}

fn quoted_line(rule: &Rule) -> String {
    rule.line.as_ref().map(|line| format!(", in the line '{line:.200}'")).unwrap_or_default()
}

fn attempt_name(Task { run, .. }: &Task) -> String {
    match run.settings.policy.max_attempts(&run.history) {
        Some(most) => format!("attempt {}/{most}", run.history.attempts),
        None => format!("attempt {}", run.history.attempts),
    }
}
