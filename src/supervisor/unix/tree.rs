//! Finding and signalling every process that a child has started, and no other.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::thread;
use std::time::{Duration, Instant};

use super::table::Table;
use crate::policy::Signal;
use crate::sys::{self, Activity, Group, Mark, Pid, Process};

/// A pid and a start time, which together no later process can have.
type Identity = (Pid, u64);

fn identity(process: &Process) -> Identity {
    (process.pid, process.started)
}

pub struct Tree {
    root: Pid,
    /// Until it is reaped, the root's pid cannot pass to another process.
    root_is_reaped: bool,
    group: Group,
    mark: Option<Mark>,
    /// Another child has run beside it, so an orphan of unknown origin need not be this tree's.
    pub has_siblings: bool,
    birth: Option<Process>,
    /// Members seen before. They stay members when they lose their parent.
    seen: HashSet<Identity>,
    ending: Option<Ending>,
}

/// A signal that was sent to end the tree.
struct Ending {
    signal: Signal,
    reached: HashSet<Identity>,
    has_handler: bool,
}

/// What came of sending a signal to end a tree.
pub struct Sent {
    /// The root was there to deal with it.
    pub root_was_alive: bool,
    /// A member that we may not signal.
    pub refusing: Option<Pid>,
}

impl Tree {
    pub fn new(root: Pid, group: Group, mark: Option<Mark>) -> Self {
        Self {
            root,
            root_is_reaped: false,
            group,
            mark,
            has_siblings: false,
            birth: None,
            seen: HashSet::new(),
            ending: None,
        }
    }

    /// Returns whether that was the root.
    pub fn reaped(&mut self, pid: Pid) -> bool {
        let is_root = !self.root_is_reaped && pid == self.root;
        self.root_is_reaped |= is_root;
        is_root
    }

    /// Parents first.
    pub fn members(&mut self, table: &Table) -> Vec<Process> {
        let is_root = |process: &Process| !self.root_is_reaped && process.pid == self.root;
        self.birth = self.birth.or_else(|| table.rows().iter().copied().find(is_root));
        let us = Pid::own();
        let members = table.families(|process| {
            is_root(process)
                || self.seen.contains(&identity(process))
                || self.owns_orphan(process, us, table)
        });
        self.seen = members.iter().map(identity).collect();
        members
    }

    fn owns_orphan(&self, process: &Process, us: Pid, table: &Table) -> bool {
        let is_younger = self.birth.map(|root| process.is_younger_than(&root));
        if is_younger == Some(false) {
            return false;
        }
        if self.group == Group::Own && process.group == Some(self.root) {
            return true;
        }
        let is_adopted = process.parent == Some(us);
        if sys::ADOPTS_ORPHANS && !is_adopted {
            return false;
        }
        match (self.mark, table.mark_of(process.pid)) {
            (Some(ours), Some(theirs)) if theirs.is_known() => ours == theirs,
            _ => is_adopted && !self.has_siblings && is_younger == Some(true),
        }
    }

    fn root_is_alive(&self) -> bool {
        !self.root_is_reaped && sys::process(self.root).is_none_or(|root| !root.is_exiting)
    }

    /// Returns whether the root is there to deal with it.
    pub fn signal_root(&self, signal: Signal) -> bool {
        if !self.root_is_alive() {
            return false;
        }
        let _ = self.root.signal(signal);
        sys::process(self.root).is_none_or(|root| !root.is_exiting || root.catches(signal))
    }

    pub fn signal_all(&mut self, signal: Signal, table: &Table) {
        let members = self.members(table);
        self.send(signal, &members, None);
    }

    /// Sends each member a signal to end it, once, but none in the group `spared`.
    pub fn end(&mut self, signal: Signal, spared: Option<Pid>, table: &Table) -> Sent {
        // Asked first, as a root that has had the signal from the terminal will soon be gone.
        let mut root_was_alive = self.root_is_alive();
        let mut members = if signal == Signal::KILL || spared.is_some() {
            self.members(table)
        } else {
            self.freeze(signal, table)
        };
        root_was_alive &= spared.is_some() || self.root_is_alive();
        let has_handler = members.iter().any(|member| member.catches(signal));
        let targets = without_nested_runs(&members, signal);
        let refusing = self.send(signal, &targets, spared);
        // A stopped process acts on no signal but KILL. Children go first, so no parent sees one stopped.
        members.reverse();
        self.send(Signal::CONT, &members, spared);
        let reached = targets.iter().map(identity).collect();
        self.ending = Some(Ending { signal, reached, has_handler });
        Sent { root_was_alive, refusing }
    }

    /// Stops every member at a moment when none is forking, and returns them all.
    ///
    /// A shell that gets the signal halfway through starting a pipeline starts the rest, and waits
    /// for it. Afterwards those children could not be told from a trap's clean-up.
    fn freeze(&mut self, signal: Signal, table: &Table) -> Vec<Process> {
        const MOST_TRIES: u32 = 10;
        /// A handler that works for longer than this, in clock ticks, is not starting a pipeline.
        const BUSY_TICKS: u64 = 3;

        let give_up_at = Instant::now() + Duration::from_secs(1);
        let (mut members, mut tries) = (self.members(table), 0);
        loop {
            for member in &members {
                wait_while(member, give_up_at, |now| {
                    now.is_one_thread
                        && (member.catches(signal) || now.catches(signal))
                        && now.activity != Activity::Asleep
                        && now.cpu_ticks < member.cpu_ticks + BUSY_TICKS
                });
            }
            let state = |member: &Process| (identity(member), member.catches(signal));
            let expected: HashSet<_> = members.iter().map(state).collect();
            let mut stopped = members;
            stopped.retain(|member| member.pid.signal(Signal::STOP).is_ok());
            for member in &stopped {
                wait_while(member, give_up_at, |now| now.activity == Activity::Running);
            }
            members = self.members(&table.refreshed(|row| self.seen.contains(&identity(row))));
            tries += 1;
            if members.iter().all(|member| expected.contains(&state(member))) || tries == MOST_TRIES
            {
                return members;
            }
            for member in stopped.iter().rev() {
                let _ = member.pid.signal(Signal::CONT);
            }
        }
    }

    /// Returns a member that we may not signal, if there is one.
    fn send(&self, signal: Signal, members: &[Process], spared: Option<Pid>) -> Option<Pid> {
        let mut targets: Vec<_> = members.iter().map(|member| (member.pid, member.group)).collect();
        if self.birth.is_none() && !self.root_is_reaped {
            // There is no process table to read.
            let group = if self.group == Group::Own { Some(self.root) } else { Pid::own_group() };
            targets.push((self.root, group));
        }
        // One call for a whole group also reaches a process forked since the table was read.
        let as_group = self.group == Group::Own
            && !self.root_is_reaped
            && members.len() == self.seen.len()
            && self.root.signal_group(signal).is_ok();
        let mut refusing = None;
        for (pid, group) in targets {
            let is_reached =
                (spared.is_some() && group == spared) || (as_group && group == Some(self.root));
            let sent = if is_reached { pid.may_signal() } else { pid.signal(signal) };
            if sent.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
                refusing = Some(pid);
            }
        }
        refusing
    }

    /// Signals the orphans that were forked just as their parent died of the signal.
    pub fn signal_latecomers(&mut self, root_died_of: Option<Signal>, table: &Table) {
        let members = self.members(table);
        let Some(Ending { signal, reached, has_handler }) = &mut self.ending else { return };
        // They may be a clean-up that a handler has started.
        if *has_handler && root_died_of != Some(*signal) {
            return;
        }
        let mut left_alone: HashSet<_> = members.iter().map(|member| Some(member.pid)).collect();
        for member in members {
            if !left_alone.contains(&member.parent) && reached.insert(identity(&member)) {
                let _ = member.pid.signal(*signal);
                left_alone.remove(&Some(member.pid));
            }
        }
    }
}

fn wait_while(process: &Process, deadline: Instant, holds: impl Fn(Process) -> bool) {
    while sys::process(process.pid).is_some_and(|now| !now.is_exiting && holds(now))
        && Instant::now() < deadline
    {
        thread::sleep(Duration::from_micros(50));
    }
}

/// Leaves out what runs under another `retry`, which passes the signal on itself.
fn without_nested_runs(members: &[Process], signal: Signal) -> Vec<Process> {
    // Other programs have this name too, but they do not catch CONT.
    let forwards = |member: &Process| {
        member.name() == b"retry" && member.catches(Signal::CONT) && member.catches(signal)
    };
    let (mut covered, mut targets) = (HashSet::new(), Vec::new());
    for member in members {
        let is_covered = member.parent.is_some_and(|parent| covered.contains(&parent));
        if is_covered || forwards(member) {
            covered.insert(member.pid);
        }
        if !is_covered {
            targets.push(*member);
        }
    }
    targets
}
