//! From an ended attempt to what follows it: the policy's answers, with the check scripts between.

use super::turn::{State, Transition};
use super::{Action, Attempt, Ending, Next, Script, Verdict};
use crate::policy::{Exit, Failure, Limit, Rule, Ruling, Signal, Stop};

pub enum Judgement {
    Succeeded,
    Retry(Rule),
    Stop(Rule),
}

impl Transition<'_> {
    pub(super) fn judge(&mut self, attempt: Attempt) -> State {
        self.run.last = Some(attempt.result());
        if let Some(signal) = self.run.interruptions.cancelled_by {
            let exit = self.exit_after_cancel(&attempt, signal);
            return self.leave_unjudged(attempt, Ending::Cancelled(exit));
        }
        if let Some(error @ Stop::Error(_)) = self.run.interruptions.unrepeatable.clone() {
            return self.leave_unjudged(attempt, self.ending_for(error));
        }
        if let Verdict::Failed(failure) = attempt.verdict.clone() {
            return self.judge_failure(attempt, &failure);
        }
        if !self.should_run(Script::Until) {
            return self.record(attempt, Judgement::Succeeded);
        }
        if !attempt.outcome.findings.stdout.is_kept {
            let error =
                Stop::Error("--until cannot be given a stdout that was too large to keep".into());
            return self.leave_unjudged(attempt, self.ending_for(error));
        }
        self.start_script(Script::Until, attempt.result());
        State::UntilCheck(attempt)
    }

    /// The run ends as the command did, but never with 0 unless it has really succeeded.
    fn exit_after_cancel(&self, attempt: &Attempt, signal: Signal) -> Exit {
        let (settings, outcome) = (&self.run.settings, &attempt.outcome);
        let mut history = self.run.history;
        history.record(attempt.verdict == Verdict::Succeeded && !settings.has(Script::Until));
        match outcome.exit {
            _ if outcome.timed_out.is_some() => Exit::Signal(signal),
            Exit::Code(_) if !outcome.saw_cancel => Exit::Signal(signal),
            Exit::SUCCESS if !settings.policy.is_satisfied(&history) => Exit::FAILURE,
            exit => exit,
        }
    }

    fn judge_failure(&mut self, attempt: Attempt, failure: &Failure) -> State {
        let (run, outcome) = (&self.run, &attempt.outcome);
        let policy = &run.settings.policy;
        self.actions.extend(policy.shared_pause(outcome, self.now.wall).map(Action::PauseOthers));
        if policy.success.could_not_run(outcome) {
            let rule = Rule::new("a command that cannot be run is no catch for --until-fail");
            return self.record(attempt, Judgement::Stop(rule));
        }
        let rule = match policy.filter.judge(&run.argv, failure, outcome) {
            Ruling::Retry(rule) => rule,
            Ruling::Stop(rule) => return self.record(attempt, Judgement::Stop(rule)),
        };
        // Nobody needs the script's answer if no attempt can follow and no circuit is counting.
        let mut history = run.history;
        history.record(false);
        let has_time = run.deadline.is_none_or(|deadline| self.now.instant < deadline);
        let matters =
            policy.has_retries_left(&history) && has_time || run.settings.gates.circuit.is_some();
        if matters && outcome.findings.stderr.is_kept && self.should_run(Script::RetryIf) {
            self.start_script(Script::RetryIf, attempt.result());
            return State::RetryIfCheck(attempt, rule);
        }
        self.record(attempt, Judgement::Retry(rule))
    }

    pub(super) fn after_until(
        &mut self,
        mut attempt: Attempt,
        result: Result<(), Failure>,
    ) -> State {
        if let Some(ending) = self.cancelled().or(self.broken_check(Script::Until, &result)) {
            return self.leave_unjudged(attempt, ending);
        }
        let Err(refusal) = result else { return self.record(attempt, Judgement::Succeeded) };
        let failure = Failure::Unmet(format!("--until said no: {refusal}"));
        attempt.verdict = Verdict::Failed(failure.clone());
        self.judge_failure(attempt, &failure)
    }

    pub(super) fn after_retry_if(
        &mut self,
        attempt: Attempt,
        rule: Rule,
        result: Result<(), Failure>,
    ) -> State {
        if let Some(ending) = self.cancelled() {
            return self.leave_unjudged(attempt, ending);
        }
        if let Some(ending) = self.broken_check(Script::RetryIf, &result) {
            return self.announce(attempt, Next::End(ending));
        }
        let judgement = match result {
            Ok(()) => Judgement::Retry(Rule::new(format!("{rule}, and --retry-if said yes"))),
            Err(refusal) => Judgement::Stop(Rule::new(format!("--retry-if said no: {refusal}"))),
        };
        self.record(attempt, judgement)
    }

    /// A check that could not run has not said "no": a missing `jq` must not repeat good work.
    fn broken_check(&self, script: Script, result: &Result<(), Failure>) -> Option<Ending> {
        match result.as_ref().err()? {
            Failure::TimedOut(Limit::Total) => {
                Some(Ending::GaveUp(Stop::OutOfTime, Exit::TIMED_OUT))
            }
            failure @ (Failure::Exit(Exit::CANNOT_EXECUTE | Exit::NOT_FOUND)
            | Failure::TimedOut(_)
            | Failure::NotStarted(..)) => {
                let why = format!("the {script} script could not answer ({failure})");
                Some(self.ending_for(Stop::Error(why)))
            }
            _ => None,
        }
    }

    fn leave_unjudged(&mut self, attempt: Attempt, ending: Ending) -> State {
        self.announce(Attempt { verdict: Verdict::Unjudged, ..attempt }, Next::End(ending))
    }

    fn record(&mut self, attempt: Attempt, judgement: Judgement) -> State {
        self.run.history.record(matches!(judgement, Judgement::Succeeded));
        if self.run.settings.gates.circuit.is_none() {
            return self.decide(attempt, judgement, Ok(()));
        }
        self.actions.push(Action::RecordInCircuit(matches!(judgement, Judgement::Retry(_))));
        State::Recording(attempt, judgement)
    }

    pub(super) fn decide(
        &mut self,
        attempt: Attempt,
        judgement: Judgement,
        recorded: Result<(), String>,
    ) -> State {
        let is_satisfied = self.run.settings.policy.is_satisfied(&self.run.history);
        let next = match (judgement, recorded) {
            (Judgement::Succeeded, _) if is_satisfied => Ok(Next::End(Ending::Succeeded)),
            (_, Err(error)) => Err(Stop::Error(format!("cannot update the --circuit: {error}"))),
            (Judgement::Stop(rule), _) => Err(Stop::Rule(rule)),
            (Judgement::Retry(rule), _) => self.again(&attempt, rule),
            (Judgement::Succeeded, _) => {
                self.again(&attempt, Rule::new("--consecutive wants more successes"))
            }
        };
        self.announce(attempt, next.unwrap_or_else(|stop| Next::End(self.ending_for(stop))))
    }

    fn again(&mut self, attempt: &Attempt, rule: Rule) -> Result<Next, Stop> {
        let moment = self.moment();
        let run = &mut *self.run;
        let wait = run.settings.policy.next_wait(&mut run.history, &attempt.outcome, moment)?;
        let wait = run.align.as_ref().map_or(wait, |align| align(wait));
        match run.interruptions.unrepeatable.clone().or_else(|| self.reason_to_stop(wait)) {
            Some(stop) => Err(stop),
            None => Ok(self.interruption().map_or(Next::Again { wait, rule }, Next::End)),
        }
    }

    fn cancelled(&self) -> Option<Ending> {
        self.interruption().filter(|ending| matches!(ending, Ending::Cancelled(_)))
    }
}
