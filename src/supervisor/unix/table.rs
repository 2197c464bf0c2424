//! A snapshot of the system's processes.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use crate::policy::Signal;
use crate::sys::{self, Mark, Pid, Process};

/// The process table, read at most once and only if it is needed. Many trees may ask it in turn.
#[derive(Default)]
pub struct Table {
    rows: OnceCell<Vec<Process>>,
    by_parent: OnceCell<HashMap<Option<Pid>, Vec<Process>>>,
    marks: RefCell<HashMap<Pid, Option<Mark>>>,
}

impl Table {
    pub fn rows(&self) -> &[Process] {
        self.rows.get_or_init(sys::processes)
    }

    /// With the processes that have started since. Of the others, only the stale are read again.
    pub fn refreshed(&self, is_stale: impl Fn(&Process) -> bool) -> Self {
        let known: HashMap<_, _> =
            self.rows().iter().filter(|row| !is_stale(row)).map(|row| (row.pid, *row)).collect();
        let row = |pid| known.get(&pid).copied().or_else(|| sys::process(pid));
        let rows: Vec<_> = sys::pids().into_iter().filter_map(row).collect();
        Self { rows: rows.into(), ..Self::default() }
    }

    fn children_of(&self, parent: Pid) -> &[Process] {
        let by_parent = self.by_parent.get_or_init(|| {
            let mut by_parent = HashMap::<_, Vec<_>>::new();
            for process in self.rows() {
                by_parent.entry(process.parent).or_default().push(*process);
            }
            by_parent
        });
        by_parent.get(&Some(parent)).map_or(&[], Vec::as_slice)
    }

    pub fn mark_of(&self, pid: Pid) -> Option<Mark> {
        *self.marks.borrow_mut().entry(pid).or_insert_with(|| Mark::of(pid))
    }

    /// The living processes among these and their descendants, parents first.
    pub fn families(&self, is_founder: impl Fn(&Process) -> bool) -> Vec<Process> {
        let mut found: Vec<_> = self.rows().iter().copied().filter(is_founder).collect();
        found.sort_by_key(|process| (process.started, process.pid));
        let mut known: HashSet<_> = found.iter().map(|process| process.pid).collect();
        let mut next = 0;
        while let Some(parent) = found.get(next) {
            let offspring = self.children_of(parent.pid).iter();
            found.extend(offspring.filter(|child| known.insert(child.pid)));
            next += 1;
        }
        // Our own zombie counts until we have reaped it, so that none is left for others to see.
        let us = Some(Pid::own());
        found.retain(|process| !process.is_zombie || process.parent == us);
        found
    }
}

/// Kills the processes that have one of these values in a variable, with their descendants. Returns
/// how many were still there.
pub fn kill_leftovers(variable: &str, values: &[String]) -> usize {
    if values.is_empty() {
        return 0;
    }
    let is_marked = |process: &Process| {
        process.pid != Pid::own()
            && sys::variable_of(process.pid, variable).is_some_and(|found| values.contains(&found))
    };
    let leftovers = Table::default().families(is_marked);
    for leftover in &leftovers {
        let _ = leftover.pid.signal(Signal::KILL);
    }
    leftovers.len()
}
