//! One child's life: running, then perhaps terminating and being killed, then done.

use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::stdio::Stdio;
use super::table::Table;
use super::tree::Tree;
use crate::policy::{Exit, Limit, Outcome, Signal};
use crate::supervisor::{Captured, ChildSpec, Ended, Incident, Limits, Outputs};
use crate::sys::{self, Mark, Pid, Received};

/// How often to look for the end of an orphan, where it is no child of ours.
const RECHECK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
enum State {
    Running,
    /// It has been passed a signal that cancels, and is cleaning up in its own time.
    Cancelled(Signal),
    /// The command has ended on such a signal. What it started may still be cleaning up.
    Lingering {
        signal: Signal,
        until: Instant,
    },
    Terminating {
        kill_at: Instant,
    },
    Killing,
}

pub struct Child {
    pub stdio: Stdio,
    pub tree: Tree,
    state: State,
    limits: Limits,
    started: Instant,
    exit: Option<Exit>,
    timed_out: Option<Limit>,
    pub incidents: Vec<Incident>,
    saw_cancel: bool,
    /// Signals that the command alone was sent, and that would end the run if it died of one.
    passed_on: Vec<Signal>,
    was_refused: bool,
}

impl Child {
    pub fn start(mut spec: ChildSpec, outputs: &Rc<Outputs>) -> io::Result<Self> {
        let (stdio, ends) = Stdio::connect(&mut spec, outputs)?;
        let descriptors: Vec<_> = ends.iter().map(|(number, end)| (*number, end.as_fd())).collect();
        let mark = Mark::issue();
        let pid = sys::spawn(&spec.launch, &descriptors, mark)?;
        Ok(Self {
            started: stdio.last_output,
            stdio,
            tree: Tree::new(pid, spec.launch.group, mark.or(Mark::implied_by(pid))),
            state: State::Running,
            limits: spec.limits,
            exit: None,
            timed_out: None,
            incidents: Vec::new(),
            saw_cancel: false,
            passed_on: Vec::new(),
            was_refused: false,
        })
    }

    /// Returns the signal that we passed on, if the command has died of one.
    pub fn reaped(&mut self, pid: Pid, exit: Exit) -> Option<Signal> {
        if !self.tree.reaped(pid) {
            return None;
        }
        self.exit = Some(exit);
        self.died_of().filter(|signal| self.passed_on.contains(signal))
    }

    fn died_of(&self) -> Option<Signal> {
        match self.exit? {
            Exit::Signal(signal) => Some(signal),
            Exit::Code(_) => None,
        }
    }

    /// Passes on a signal that does not cancel. Returns whether the command is there to deal with it.
    pub fn pass_on(
        &mut self,
        Received { signal, reached_group, .. }: Received,
        table: &Table,
    ) -> bool {
        // The command may have asked for the size before its pseudo-terminal had the new one.
        let is_resized = [Signal::WINCH, Signal::CONT].contains(&signal)
            && self.stdio.ptys().filter(|pty| pty.copy_size()).count() > 0;
        if is_resized {
            self.tree.signal_all(Signal::WINCH, table);
        }
        if signal.is_fatal() && !self.passed_on.contains(&signal) {
            self.passed_on.push(signal);
        }
        match signal {
            Signal::WINCH if is_resized => {}
            _ if reached_group => {}
            Signal::TSTP | Signal::CONT => self.tree.signal_all(signal, table),
            _ => return self.tree.signal_root(signal),
        }
        true
    }

    pub fn cancel(&mut self, Received { signal, reached_group, .. }: Received, table: &Table) {
        self.passed_on.clear();
        self.saw_cancel |= self.end_tree(signal, Pid::own_group().filter(|_| reached_group), table);
        if let State::Running = self.state {
            self.state = State::Cancelled(signal);
        }
    }

    pub fn terminate(&mut self, grace: Duration, table: &Table) {
        let latest = Instant::now() + grace.min(self.limits.kill_after);
        match &mut self.state {
            State::Terminating { kill_at } => *kill_at = latest.min(*kill_at),
            State::Killing => {}
            _ => {
                self.end_tree(self.limits.signal, None, table);
                self.state = State::Terminating { kill_at: latest };
            }
        }
    }

    /// Returns whether the command was there to deal with the signal.
    fn end_tree(&mut self, signal: Signal, spared: Option<Pid>, table: &Table) -> bool {
        let sent = self.tree.end(signal, spared, table);
        if let Some(pid) = sent.refusing.filter(|_| !self.was_refused && spared.is_none()) {
            self.incidents.push(Incident::MayNotSignal(pid.number()));
            self.was_refused = true;
        }
        sent.root_was_alive
    }

    fn abandon_at(&self) -> Option<Instant> {
        self.limits.abandon_at.filter(|_| self.was_refused)
    }

    pub fn wake_at(&self) -> Option<Instant> {
        let recheck =
            (!sys::ADOPTS_ORPHANS && self.exit.is_some()).then(|| Instant::now() + RECHECK);
        let change = match self.state {
            State::Running | State::Cancelled(_) => {
                self.limits.next(self.stdio.last_output).map(|(at, _)| at)
            }
            State::Lingering { until: at, .. } | State::Terminating { kill_at: at } => Some(at),
            State::Killing => self.abandon_at(),
        };
        [change, recheck, self.stdio.wake_at()].into_iter().flatten().min()
    }

    /// Acts on the time and on exits. Returns whether the child is done.
    pub fn advance(&mut self, now: Instant, has_reaped: bool, table: &Table) -> bool {
        // Where we adopt orphans, a tree's last process ends as our child and we get to reap it.
        let may_be_gone = self.exit.is_some() && (has_reaped || !sys::ADOPTS_ORPHANS);
        if may_be_gone && matches!(self.state, State::Lingering { .. } | State::Terminating { .. })
        {
            self.tree.signal_latecomers(self.died_of(), table);
        }
        match self.state {
            State::Running if self.exit.is_some() => true,
            State::Cancelled(signal) if self.exit.is_some() => {
                self.state = State::Lingering { signal, until: now + self.limits.kill_after };
                self.advance(now, true, table)
            }
            State::Running | State::Cancelled(_) => {
                self.enforce_limits(now, table);
                false
            }
            State::Lingering { signal, until } => {
                until <= now
                    || may_be_gone
                        && self.tree.members(table).iter().all(|left| left.ignores(signal))
            }
            State::Terminating { .. } | State::Killing
                if may_be_gone && self.tree.members(table).is_empty() =>
            {
                true
            }
            State::Terminating { kill_at } if now < kill_at => false,
            State::Terminating { .. } => {
                self.state = State::Killing;
                self.advance(now, true, table)
            }
            State::Killing => {
                // Again after each exit, for whatever was forked in between.
                if has_reaped || may_be_gone {
                    self.end_tree(Signal::KILL, None, table);
                }
                self.abandon_at().is_some_and(|at| at <= now)
            }
        }
    }

    fn enforce_limits(&mut self, now: Instant, table: &Table) {
        let Some((_, limit)) =
            self.limits.next(self.stdio.last_output).filter(|&(at, _)| at <= now)
        else {
            return;
        };
        // Output that a slow reader has kept us from taking is no sign of idleness.
        if limit == Limit::Idle && self.stdio.captures_mut().any(|capture| capture.has_unread()) {
            self.stdio.last_output = now;
            return;
        }
        self.timed_out = Some(limit);
        self.terminate(self.limits.kill_after, table);
    }

    pub fn finish(self) -> Ended {
        let mut captured = Captured::default();
        let outcome = Outcome {
            exit: self.exit.unwrap_or(Exit::TIMED_OUT),
            timed_out: self.timed_out,
            saw_cancel: self.saw_cancel,
            ran: self.started.elapsed(),
            findings: self.stdio.finish(&mut captured),
        };
        Ended { outcome, captured }
    }
}
