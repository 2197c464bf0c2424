//! Choosing which groups to take jobs from. This machine's gates are asked here, before any
//! transaction begins. The database's are only looked at, and asked when the jobs are claimed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use crate::gate::{self, Closed, Gatekeeper, PLACE, Permit, Waiter};
use crate::policy::{Barrier, Gates, Name};
use crate::queue::format::{Unreadable, unpack_gates};
use crate::queue::hold::{Hold, Holds};
use crate::queue::job::{GroupId, JobId};
use crate::queue::store::{
    Admissions, Demand, LOOKAHEAD, LocalHold, Order, SharedGates, Source, Store, WaitingGroup,
};

/// How soon to look again at jobs that are due but cannot be had.
pub const RECHECK: Duration = Duration::from_millis(100);

pub type Waiters = BTreeMap<GroupId, Waiter>;

#[derive(Default)]
pub struct Plan {
    pub order: Order,
    /// One for each job that a group's gates have admitted.
    pub permits: BTreeMap<GroupId, VecDeque<Permit>>,
    /// The groups that a gate holds back, each with its place in the line for the next plan.
    pub waiters: Waiters,
    /// The groups that can start no job now. Some of their jobs may have run out of time.
    pub blocked: Vec<GroupId>,
    /// When a job that is not in the order may become available.
    pub look_again: Option<Duration>,
    /// A pending job was seen that this worker could run.
    pub found_work: bool,
    /// Why some jobs are left to other workers.
    pub warnings: Vec<String>,
    pub held_here: Vec<LocalHold>,
    /// The circuits that were met, and whether each is open.
    pub circuits: Vec<(Name, bool)>,
    /// The most due jobs that the order may yield.
    expected: usize,
    /// What those jobs will take at the database's gates.
    shared_permits: Vec<Permit>,
}

impl Plan {
    fn new(demand: Demand) -> Self {
        Self { order: Order { sources: Vec::new(), demand }, ..Self::default() }
    }

    /// If the job cannot start here after all, it is left due for the workers.
    pub fn for_job(store: &mut Store, id: JobId, demand: Demand) -> Result<Self> {
        let mut plan = Self::new(demand);
        let job = store.job(id)?;
        let mut starts = Vec::new();
        let gates = unpack_gates(&job.gates).unwrap_or_default();
        if !store.paused()?.contains(&job.name) {
            let waiter = Waiter::since(SystemTime::now());
            starts = plan.ask_gates(&job.group(), &gates, 1, &store.gates([&gates])?, waiter);
        }
        if starts.is_empty() {
            store.make_due(id)?;
        } else {
            plan.order.sources.push(Source::Job(id, Admissions { gates, starts }));
        }
        Ok(plan)
    }

    /// Reads only as many groups as it needs, so that idle ones cost nothing. `earlier` has the
    /// places in line that the last plan held, and `ending` the jobs about to free their places.
    pub fn for_names(
        store: &mut Store,
        names: &[String],
        demand: Demand,
        mut earlier: Waiters,
        ending: &[JobId],
    ) -> Result<Self> {
        let mut limit = 4;
        let mut plan = Self::new(demand);
        // No group is asked about twice, since being admitted uses up a turn of its rate.
        let mut seen = BTreeSet::new();
        loop {
            let mut groups = store.waiting_groups(names, limit)?;
            let are_all = groups.len() < limit;
            groups.retain(|group| seen.insert(group.id.clone()));
            let groups: Vec<_> = groups.into_iter().filter_map(|it| plan.with_gates(it)).collect();
            let due = groups.iter().filter(|(group, _)| group.due_in.is_zero());
            let shared = store.gates(due.map(|(_, gates)| gates))?;
            for &job in ending {
                shared.release(job, PLACE);
            }
            for (group, gates) in groups {
                plan.found_work = true;
                if !group.due_in.is_zero() {
                    plan.look_again_in(group.due_in);
                    return Ok(plan);
                }
                if is_turn_of_another_name(store, names, &group, &gates)? {
                    plan.look_again_in(RECHECK);
                    plan.blocked.push(group.id);
                } else {
                    plan.add(group, gates, &shared, &mut earlier);
                }
            }
            if are_all || plan.expected >= demand.total() {
                return Ok(plan);
            }
            limit *= 8;
        }
    }

    /// `None` if the group is for a newer worker.
    fn with_gates(&mut self, group: WaitingGroup) -> Option<(WaitingGroup, Gates)> {
        match unpack_gates(&group.id.gates) {
            Err(why @ Unreadable::Later(_)) => {
                self.warnings.push(format!("leaving a job named '{}': {why}", group.id.name));
                None
            }
            // Jobs whose gates are damaged are failed as they are claimed.
            gates => Some((group, gates.unwrap_or_default())),
        }
    }

    fn add(
        &mut self,
        group: WaitingGroup,
        gates: Gates,
        shared: &SharedGates,
        earlier: &mut Waiters,
    ) {
        let WaitingGroup { id, pending, .. } = group;
        if !gates.are_used() {
            self.expected += pending;
            self.order.sources.push(Source::Open(id));
            return;
        }
        // A place at a gate is held from now on, so such jobs are never claimed ahead.
        let wanted = pending.min(self.order.demand.now.saturating_sub(self.expected));
        let waiter = earlier.remove(&id).unwrap_or(Waiter::since(SystemTime::now()));
        let starts = self.ask_gates(&id, &gates, wanted, shared, waiter);
        if !starts.is_empty() {
            self.expected += starts.len();
            self.order.sources.push(Source::Gated(id, Admissions { gates, starts }));
        } else if wanted > 0 {
            self.blocked.push(id);
        }
    }

    /// Returns an entry for each job that may start, with its turn if there is a rate.
    fn ask_gates(
        &mut self,
        group: &GroupId,
        gates: &Gates,
        wanted: usize,
        shared: &SharedGates,
        mut waiter: Waiter,
    ) -> Vec<Option<Instant>> {
        let mut permits = VecDeque::new();
        while permits.len() < wanted {
            match self.ask_both(gates, shared, &mut waiter) {
                Ok(Answer::Admitted(permit)) => {
                    permits.push_back(permit);
                    waiter.become_next(SystemTime::now());
                    continue;
                }
                Ok(Answer::ClosedToAll(closed)) => self.wait_at(&closed, gates),
                Ok(Answer::ClosedHere(closed)) => {
                    self.wait_at(&closed, gates);
                    self.hold_here(group, closed.why);
                    self.waiters.insert(group.clone(), waiter);
                }
                Err(error) => {
                    self.warnings.push(format!("leaving a job named '{}': {error}", group.name));
                    self.hold_here(group, error.to_string());
                }
            }
            break;
        }
        let starts = permits.iter().map(|permit| permit.starts_at).collect();
        self.permits.insert(group.clone(), permits);
        starts
    }

    fn ask_both(
        &mut self,
        gates: &Gates,
        shared: &SharedGates,
        waiter: &mut Waiter,
    ) -> io::Result<Answer> {
        let shared_permit = match shared.reserve(gates, None)? {
            Ok(permit) => permit,
            Err(closed) => return Ok(Answer::ClosedToAll(closed)),
        };
        let window = shared_permit.starts_in()..LOOKAHEAD;
        let permit = match Gatekeeper::new(gate::Files).reserve(gates, waiter, window)? {
            Ok(permit) => permit,
            Err(closed) => return Ok(Answer::ClosedHere(closed)),
        };
        if let Some(circuit) = gates.circuit.as_ref().filter(|_| !permit.is_probe()) {
            self.circuits.push((circuit.name.clone(), shared_permit.is_probe()));
        }
        self.shared_permits.push(shared_permit);
        Ok(Answer::Admitted(permit))
    }

    fn wait_at(&mut self, closed: &Closed, gates: &Gates) {
        if let (Barrier::Circuit(_), Some(circuit)) = (closed.barrier, &gates.circuit) {
            self.circuits.push((circuit.name.clone(), true));
        }
        // Nothing here hears of a place or a probe that is freed on this machine.
        let is_held = matches!(closed.barrier, Barrier::Limit(_) | Barrier::Circuit(None));
        let at = closed.recheck.at.filter(|_| !is_held);
        self.look_again_in(at.map_or(RECHECK, |at| at.saturating_duration_since(Instant::now())));
    }

    fn hold_here(&mut self, GroupId { name, gates }: &GroupId, why: String) {
        /// They are written with each renewal of the lease.
        const MOST_TOLD: usize = 32;
        if self.held_here.len() < MOST_TOLD {
            self.held_here.push(LocalHold { name: name.clone(), gates: gates.clone(), why });
        }
    }

    pub fn look_again_in(&mut self, delay: Duration) {
        self.look_again = Some(self.look_again.map_or(delay, |sooner| sooner.min(delay)));
    }
}

enum Answer {
    Admitted(Permit),
    ClosedToAll(Closed),
    ClosedHere(Closed),
}

/// Whether an older job, which only other workers serve, waits for a place in the same limit.
/// A worker that took its own next job as it freed a place would keep that one out for ever.
fn is_turn_of_another_name(
    store: &mut Store,
    names: &[String],
    ours: &WaitingGroup,
    gates: &Gates,
) -> Result<bool> {
    const MOST_GROUPS: usize = 32;
    let Some(limit) = gates.limit.as_ref().filter(|_| !names.is_empty()) else { return Ok(false) };
    let mut rivals = store.waiting_groups(&[], MOST_GROUPS)?;
    rivals.retain(|rival| {
        let its_limit = unpack_gates(&rival.id.gates).ok().and_then(|gates| gates.limit);
        rival.next_due < ours.next_due
            && !names.contains(&rival.id.name)
            && its_limit.is_some_and(|its_limit| its_limit.name == limit.name)
    });
    if rivals.is_empty() {
        return Ok(false);
    }
    let holds = Holds::read(store, rivals.iter().map(|rival| rival.id.clone()))?;
    Ok(rivals.iter().any(|rival| {
        let hold = holds.of_group(&rival.id, rival.next_due);
        matches!(hold, None | Some(Hold::Gate(Barrier::Limit(_), _)))
            && holds.workers_for(&rival.id.name).any(|worker| worker.running < worker.slots)
    }))
}
