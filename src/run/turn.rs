//! A run's states, and the way from one to the next. A turn goes from one wait to the next:
//! `--on-retry`, the gates, the attempt, its checks (see `judge`) and `--on-failure`.

use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use super::judge::Judgement;
use super::{
    Action, Attempt, Child, Ending, Event, LastResult, Next, Now, Report, Run, Script, Verdict,
};
use crate::policy::{Barrier, Exit, Failure, Limit, Moment, Outcome, Rule, Stop, WhenFull, fit};

/// How long a hook that reports on the run's end may outlast the total timeout. With none, nobody
/// could be told that time ran out.
const CLOSING_GRACE: Duration = Duration::from_secs(5);
/// The alert is the worker's, so neither the job's time limits nor a cancel end it; only this does.
const ALERT_TIMEOUT: Duration = Duration::from_secs(30);

/// What a run is waiting for, with all that it needs to go on from there.
pub enum State {
    BetweenTurns,
    Sleeping {
        since: Instant,
        planned: Duration,
    },
    OnRetryHook,
    AtGates {
        is_reported: bool,
    },
    Attempt {
        started: SystemTime,
    },
    UntilCheck(Attempt),
    /// About a failure that this rule would retry.
    RetryIfCheck(Attempt, Rule),
    Recording(Attempt, Judgement),
    OnFailureHook(Rc<Attempt>, Next),
    /// `--on-success` or `--on-give-up`.
    ClosingHook(Script, Ending),
    Finished,
}

/// The handling of one event. Each method adds its actions, and returns the state to wait in.
pub struct Transition<'a> {
    pub run: &'a mut Run,
    pub now: Now,
    pub actions: Vec<Action>,
}

impl Transition<'_> {
    pub fn handle(&mut self, state: State, event: Event) -> State {
        let is_idle =
            matches!(state, State::BetweenTurns | State::Sleeping { .. } | State::AtGates { .. });
        if is_idle && let Some(ending) = self.interruption() {
            return self.finish(ending);
        }
        match (state, event) {
            (State::BetweenTurns, Event::Scheduled(wait)) => self.sleep(wait),
            (State::Sleeping { since, planned }, Event::Due) => self.begin_turn(since, planned),
            (State::Sleeping { .. }, Event::ReaderGone) if self.run.history.attempts > 0 => {
                self.give_up(Stop::ReaderGone)
            }
            (State::AtGates { .. }, Event::Admitted) => self.start_attempt(),
            (State::AtGates { .. }, Event::GateFailed(why)) => self.give_up(Stop::Error(why)),
            (State::AtGates { is_reported }, Event::GateClosed(barrier, why)) => {
                self.meet_barrier(barrier, why, is_reported)
            }
            (State::Attempt { started }, Event::ChildEnded(outcome)) => {
                let verdict = match self.run.settings.policy.success.judge(&outcome) {
                    Ok(()) => Verdict::Succeeded,
                    Err(failure) => Verdict::Failed(failure),
                };
                self.judge(Attempt { started, outcome, verdict })
            }
            (State::Attempt { started }, Event::SpawnFailed(error, why)) => {
                let verdict = Verdict::Failed(Failure::NotStarted(error, why));
                self.judge(Attempt { started, outcome: Outcome::bare(error.exit()), verdict })
            }
            (State::Recording(attempt, judgement), Event::Recorded(result)) => {
                self.decide(attempt, judgement, result)
            }
            (state, Event::ChildEnded(outcome)) => self.after_script(state, outcome.as_result()),
            (state, Event::SpawnFailed(error, why)) => {
                self.after_script(state, Err(Failure::NotStarted(error, why)))
            }
            (state, _) => state,
        }
    }

    fn after_script(&mut self, state: State, result: Result<(), Failure>) -> State {
        match state {
            State::OnRetryHook => {
                self.report_hook(Script::OnRetry, result);
                self.ask_gates()
            }
            State::UntilCheck(attempt) => self.after_until(attempt, result),
            State::RetryIfCheck(attempt, rule) => self.after_retry_if(attempt, rule, result),
            State::OnFailureHook(attempt, next) => {
                self.report_hook(Script::OnFailure, result);
                self.follow(&attempt, next)
            }
            State::ClosingHook(hook, ending) => {
                self.report_hook(hook, result);
                self.start_closing_hook(Some(hook), ending)
            }
            other => other,
        }
    }

    fn sleep(&mut self, planned: Duration) -> State {
        // With no wait, the same is checked when the turn begins.
        if let Some(stop) = self.reason_to_stop(planned).filter(|_| !planned.is_zero()) {
            return self.give_up(stop);
        }
        self.actions.push(Action::SleepUntil(self.now.instant + planned));
        State::Sleeping { since: self.now.instant, planned }
    }

    fn begin_turn(&mut self, since: Instant, planned: Duration) -> State {
        if let Some(stop) = self.reason_to_stop(Duration::ZERO) {
            return self.give_up(stop);
        }
        if self.run.history.attempts > 0 || !planned.is_zero() {
            self.report(Report::Waited { planned, actual: self.now.instant - since });
        }
        match self.run.last.clone() {
            Some(last) if self.should_run(Script::OnRetry) => {
                self.actions.push(Action::ReleasePermit);
                self.start_script(Script::OnRetry, last);
                State::OnRetryHook
            }
            _ => self.ask_gates(),
        }
    }

    fn ask_gates(&mut self) -> State {
        if let Some(ending) = self.interruption() {
            return self.finish(ending);
        }
        self.actions.push(Action::AskGates);
        State::AtGates { is_reported: false }
    }

    fn meet_barrier(&mut self, barrier: Barrier, why: String, is_reported: bool) -> State {
        if let Some(stop) = self.reason_to_stop(Duration::ZERO) {
            return self.give_up(stop);
        }
        let run = &self.run;
        let rejects_circuit =
            run.when_circuit_open == WhenFull::Reject && run.history.attempts == 0;
        match barrier {
            Barrier::Limit(WhenFull::Reject) => self.give_up(Stop::TurnedAway(why)),
            Barrier::Circuit(_) if rejects_circuit => self.give_up(Stop::TurnedAway(why)),
            Barrier::Circuit(Some(end)) if run.deadline.is_some_and(|deadline| deadline <= end) => {
                self.give_up(Stop::OutOfTime)
            }
            _ => {
                if !is_reported {
                    self.report(Report::Blocked(barrier, why));
                }
                State::AtGates { is_reported: true }
            }
        }
    }

    fn start_attempt(&mut self) -> State {
        if let Some(stop) = self.reason_to_stop(Duration::ZERO) {
            return self.give_up(stop);
        }
        self.run.history.attempts += 1;
        self.report(Report::AttemptStarted);
        let own_limit = (self.run.settings.policy.timeouts.attempt, Limit::Attempt);
        self.start(None, self.run.deadline, own_limit);
        State::Attempt { started: self.now.wall }
    }

    /// Reports the attempt and what follows it, and runs `--on-failure`.
    pub(super) fn announce(&mut self, attempt: Attempt, next: Next) -> State {
        let attempt = Rc::new(attempt);
        self.run.last = Some(attempt.result());
        self.actions.push(Action::ReleasePermit);
        self.report(Report::AttemptFinished(Rc::clone(&attempt), next.clone()));
        if matches!(attempt.verdict, Verdict::Failed(_)) && self.should_run(Script::OnFailure) {
            self.start_script(Script::OnFailure, attempt.result());
            return State::OnFailureHook(attempt, next);
        }
        self.follow(&attempt, next)
    }

    fn follow(&mut self, attempt: &Attempt, next: Next) -> State {
        let mut wait = match next {
            Next::End(ending) => return self.close(ending),
            Next::Again { wait, .. } => wait,
        };
        if let Some(ending) = self.interruption() {
            return self.finish(ending);
        }
        // The wait is checked again, because a hook may have taken a while.
        if self.run.align.is_none() {
            let policy = &self.run.settings.policy;
            wait = policy.fit_wait(wait, &attempt.outcome, self.moment()).unwrap_or(wait);
        }
        if let Some(stop) = self.reason_to_stop(wait) {
            return self.give_up(stop);
        }
        self.actions.push(Action::EndTurn(wait));
        State::BetweenTurns
    }

    fn give_up(&mut self, stop: Stop) -> State {
        self.actions.push(Action::ReleasePermit);
        self.close(self.ending_for(stop))
    }

    pub(super) fn ending_for(&self, stop: Stop) -> Ending {
        let exit = match (&stop, self.run.last.as_ref().map(|last| last.exit_code)) {
            (Stop::TurnedAway(_), _) => Exit::TRY_LATER,
            (Stop::Error(_), _) => Exit::OWN_ERROR,
            (_, None) => Exit::TIMED_OUT,
            (_, Some(0)) => Exit::FAILURE,
            (_, Some(code)) => Exit::Code(code),
        };
        Ending::GaveUp(stop, exit)
    }

    fn close(&mut self, ending: Ending) -> State {
        self.actions.push(Action::DeliverOutput);
        self.start_closing_hook(None, ending)
    }

    /// Starts the next one after `done`, or finishes if none is left.
    fn start_closing_hook(&mut self, done: Option<Script>, ending: Ending) -> State {
        let hooks: &[Script] = match ending {
            Ending::Succeeded => &[Script::OnSuccess],
            Ending::GaveUp(..) => &[Script::OnGiveUp, Script::Alert],
            Ending::Cancelled(_) | Ending::Abandoned => &[],
        };
        let Some(&hook) = hooks.iter().find(|&&hook| Some(hook) > done && self.should_run(hook))
        else {
            return self.finish(ending);
        };
        self.start_script(hook, ending.result());
        State::ClosingHook(hook, ending)
    }

    fn finish(&mut self, ending: Ending) -> State {
        self.report(Report::Finished(ending.clone()));
        self.actions.push(Action::Finish(ending));
        State::Finished
    }

    /// How the run ends if it has been told to start no further attempt.
    pub(super) fn interruption(&self) -> Option<Ending> {
        match self.run.interruptions.cancelled_by {
            Some(signal) => Some(Ending::Cancelled(Exit::Signal(signal))),
            None => self.run.interruptions.is_halted.then_some(Ending::Abandoned),
        }
    }

    /// What rules out an attempt after this wait.
    pub(super) fn reason_to_stop(&self, wait: Duration) -> Option<Stop> {
        let run = &self.run;
        if let Some(error @ Stop::Error(_)) = &run.interruptions.unrepeatable {
            return Some(error.clone());
        }
        // A stored run comes back like this when its last attempt was cut.
        if !run.settings.policy.has_retries_left(&run.history) {
            return Some(Stop::NoRetriesLeft);
        }
        if run.history.attempts > 0 && run.interruptions.reader_is_gone {
            return Some(Stop::ReaderGone);
        }
        fit(wait, run.remaining(self.now.instant)).err()
    }

    pub(super) fn should_run(&self, script: Script) -> bool {
        let is_cancelled = self.run.interruptions.cancelled_by.is_some();
        self.run.settings.has(script) && (!is_cancelled || script == Script::Alert)
    }

    pub(super) fn start_script(&mut self, script: Script, subject: LastResult) {
        if script == Script::Alert {
            return self.start(Some((script, subject)), None, (Some(ALERT_TIMEOUT), Limit::Hook));
        }
        let now = self.now.instant;
        let mut deadline = self.run.deadline;
        if script.is_closing() || deadline.is_some_and(|deadline| deadline <= now) {
            deadline = deadline.map(|deadline| deadline.max(now + CLOSING_GRACE));
        }
        let own_limit = (self.run.settings.policy.timeouts.hook, Limit::Hook);
        self.start(Some((script, subject)), deadline, own_limit);
    }

    fn start(
        &mut self,
        script: Option<(Script, LastResult)>,
        total: Option<Instant>,
        (timeout, limit): (Option<Duration>, Limit),
    ) {
        let total = total.map(|at| (at, Limit::Total));
        let own = timeout.map(|timeout| (self.now.instant + timeout, limit));
        let deadline = total.into_iter().chain(own).min_by_key(|&(at, _)| at);
        self.actions.push(Action::Start(Child { script, deadline }));
    }

    fn report_hook(&mut self, hook: Script, result: Result<(), Failure>) {
        if let (Err(failure), None) = (result, self.run.interruptions.cancelled_by) {
            self.report(Report::HookFailed(hook, failure));
        }
    }

    fn report(&mut self, report: Report) {
        self.actions.push(Action::Report(report));
    }

    pub(super) fn moment(&self) -> Moment {
        let remaining = self.run.remaining(self.now.instant);
        Moment { now: self.now.wall, remaining, seed: self.run.seed }
    }
}
