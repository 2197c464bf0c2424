//! All that a worker does with the store, one request at a time.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;

use super::Scope;
use super::inbox::{self, Visit};
use super::notices::Notices;
use super::plan::{Plan, RECHECK, Waiters};
use crate::gate::{self, Gatekeeper, Permit};
use crate::policy::Exit;
use crate::queue::format::{Unreadable, unpack_gates};
use crate::queue::job::{ClaimId, GroupId, Job};
use crate::queue::report::{JobOutcome, Report};
use crate::queue::rescue::Rescuer;
use crate::queue::store::{
    Claim, Demand, Holding, Order, Serves, Source, Store, Synced, Update, Updates, WorkerInfo,
    is_bad_data,
};
use crate::report::Level;

#[derive(Default)]
pub struct Request {
    /// Renew the lease even with nothing to hand in, and look for lost workers.
    pub is_heartbeat: bool,
    /// The worker will take no further job.
    pub is_finishing: bool,
    /// The worker holds nothing more, and is about to exit.
    pub leaves: bool,
    pub updates: Updates,
    pub demand: Demand,
}

#[derive(Default)]
pub struct Reply {
    pub is_renewed: bool,
    /// Each with its permit, if it has gates.
    pub claims: Vec<(Claim, Option<Permit>)>,
    pub holdings: Vec<Holding>,
    /// When there may be something new to take, even if no change is heard of.
    pub look_again: Option<Duration>,
    /// The worker is to drain the queue, and no job in its scope is running or pending.
    pub is_drained: bool,
    pub notices: Vec<(Level, String)>,
    /// The jobs that this worker has failed for good without running them.
    pub failed: Vec<Job>,
}

pub struct Session {
    store: Store,
    worker: WorkerInfo,
    scope: Scope,
    drains: bool,
    rescuer: Rescuer,
    waiters: Waiters,
    notices: Notices,
    /// For the next reply.
    failed: Vec<Job>,
}

impl Session {
    pub fn new(store: Store, worker: WorkerInfo, scope: Scope, drains: bool) -> Self {
        Self {
            store,
            worker,
            scope,
            drains,
            rescuer: Rescuer::default(),
            waiters: Waiters::new(),
            notices: Notices::default(),
            failed: Vec::new(),
        }
    }

    /// After an error, the updates that are left in the request must be sent again.
    pub fn answer(&mut self, request: &mut Request) -> Result<Reply> {
        let mut reply = self.sync(request);
        if reply.as_ref().is_err_and(is_bad_data) {
            reply = self.save_one_by_one(&mut request.updates).and_then(|()| self.sync(request));
        }
        match &mut reply {
            Ok(reply) => {
                reply.notices = self.notices.take();
                reply.failed = std::mem::take(&mut self.failed);
            }
            Err(_) => self.rescuer.start_over(),
        }
        reply
    }

    fn sync(&mut self, request: &Request) -> Result<Reply> {
        if request.is_finishing {
            self.worker.serves = Serves::NOTHING;
        }
        if request.is_heartbeat {
            self.failed.extend(self.rescuer.rescue(&mut self.store, Some(&self.worker.id))?);
            self.notices.check_circuits(&mut self.store)?;
        }
        let inbox = match self.scope {
            Scope::Names(_) if !request.is_finishing => {
                inbox::visit(&mut self.store, &self.worker.serves, &mut self.notices)?
            }
            _ => Visit::default(),
        };
        let mut plan = self.plan(request)?;
        if let Some(delay) = inbox.again_in {
            plan.look_again_in(delay);
        }
        let has_updates = !request.updates.is_empty();
        let mut reply = if request.is_heartbeat || has_updates || !plan.order.sources.is_empty() {
            self.write(request, &mut plan)?
        } else {
            // An idle worker only reads, and so costs the database next to nothing.
            Reply { holdings: self.store.holdings(&self.worker)?, ..Reply::default() }
        };
        reply.look_again = plan.look_again;
        if reply.holdings.is_empty() {
            if request.leaves {
                self.store.remove_worker(&self.worker)?;
            } else if self.drains && !plan.found_work && !inbox.had_rows {
                reply.is_drained = self.is_drained()?;
            }
        }
        Ok(reply)
    }

    fn plan(&mut self, request: &Request) -> Result<Plan> {
        let Request { demand, updates, .. } = request;
        let waiters = std::mem::take(&mut self.waiters);
        let mut plan = match &self.scope {
            _ if demand.total() == 0 => Plan::default(),
            Scope::Job(id) => Plan::for_job(&mut self.store, *id, *demand)?,
            Scope::Names(names) => {
                let ending = updates.iter().filter(|(_, update)| update.gate_news.frees_place);
                let ending: Vec<_> = ending.map(|(claim, _)| claim.job).collect();
                Plan::for_names(&mut self.store, names, *demand, waiters, &ending)?
            }
        };
        // Looking for overdue jobs takes a transaction, which is too much for each look at a closed gate.
        if request.is_heartbeat {
            plan.order.sources.splice(..0, plan.blocked.drain(..).map(Source::Overdue));
        }
        self.waiters = std::mem::take(&mut plan.waiters);
        self.worker.held = std::mem::take(&mut plan.held_here);
        for warning in plan.warnings.drain(..) {
            self.notices.warn_once(warning);
        }
        for (name, is_open) in &plan.circuits {
            self.notices.circuit(name, *is_open);
        }
        Ok(plan)
    }

    fn write(&mut self, request: &Request, plan: &mut Plan) -> Result<Reply> {
        let Request { is_heartbeat, updates, .. } = request;
        let Synced { is_renewed, claimed, holdings, circuits } =
            self.store.sync_worker(&self.worker, *is_heartbeat, updates, &plan.order)?;
        // The plan was made before these changes, and each may have another job due behind it.
        let has_reports = updates.values().any(|update| update.report.is_some());
        if has_reports || claimed.has_changed_jobs {
            plan.look_again_in(Duration::ZERO);
        }
        for group in &claimed.empty {
            self.store.mend_group(group)?;
            plan.look_again_in(RECHECK);
        }
        for (name, is_open) in &circuits {
            self.notices.circuit(name, *is_open);
        }
        for job in claimed.damaged {
            let why = job.reason.as_deref().unwrap_or_default();
            self.notices.error(format!("job {}: {why}", job.id));
            self.failed.push(job);
        }
        let mut claims = Vec::new();
        for claim in claimed.claims {
            let permits = plan.permits.get_mut(&claim.job.group());
            let permit = permits.filter(|_| !claim.is_for_on_retry()).and_then(VecDeque::pop_front);
            claims.push((claim, permit));
        }
        for unused in std::mem::take(&mut plan.permits).into_values().flatten().rev() {
            // If the state cannot be written, the next to ask the gates finds that out.
            let _ = Gatekeeper::new(gate::Files).give_back(unused);
        }
        Ok(Reply { is_renewed, claims, holdings, ..Reply::default() })
    }

    fn is_drained(&mut self) -> Result<bool> {
        let Scope::Names(names) = &self.scope else { return Ok(true) };
        let is_for_a_newer_worker =
            |group: &GroupId| matches!(unpack_gates(&group.gates), Err(Unreadable::Later(_)));
        Ok(self.store.unfinished_groups(names)?.iter().all(is_for_a_newer_worker))
    }

    /// The database objects to something in the updates. That must hold up no other job.
    fn save_one_by_one(&mut self, updates: &mut Updates) -> Result<()> {
        while let Some((claim, update)) = updates.pop_first() {
            let mut one = Updates::from([(claim, update)]);
            if let Err(error) = self.save_what_is_accepted(claim, &mut one) {
                updates.append(&mut one);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Gives up more and more of one job's update, until the database takes it.
    fn save_what_is_accepted(&mut self, claim: ClaimId, one: &mut Updates) -> Result<()> {
        let mut fallbacks =
            [Fallback::EscapeText, Fallback::DropOutput, Fallback::Fail].into_iter();
        loop {
            let Err(error) = self.store.sync_worker(&self.worker, true, one, &Order::default())
            else {
                if fallbacks.next().is_none() {
                    self.failed.push(self.store.job(claim.job)?);
                }
                return Ok(());
            };
            let Some(fallback) = fallbacks.next().filter(|_| is_bad_data(&error)) else {
                return Err(error);
            };
            if let Some(loss) = fallback.apply(one.entry(claim).or_default()) {
                let text = format!("job {}: {loss}: {}", claim.job, error.root_cause());
                self.notices.error(text);
            }
        }
    }
}

enum Fallback {
    EscapeText,
    DropOutput,
    Fail,
}

impl Fallback {
    /// Returns what was lost, if anything.
    fn apply(self, update: &mut Update) -> Option<&'static str> {
        match self {
            Self::EscapeText => {
                update.report.as_mut()?.escape_text();
                None
            }
            Self::DropOutput if update.output.is_empty() => None,
            Self::DropOutput => {
                update.output.clear();
                Some("the database refuses its output")
            }
            Self::Fail => {
                let why = "the database refuses its result";
                let outcome =
                    JobOutcome::Failed { exit_code: Exit::OWN_ERROR.code(), why: why.into() };
                *update.report.as_mut()? = Report::new(outcome, None);
                Some(why)
            }
        }
    }
}
