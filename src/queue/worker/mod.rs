//! A worker: it claims due jobs, gives each one turn in the engine, and keeps its lease alive.

mod claimed;
mod client;
mod inbox;
mod lease;
mod notices;
mod plan;
mod prefetch;
mod pruner;
mod runner;
mod session;

use std::time::{Duration, Instant};

use anyhow::Result;
use claimed::ClaimedJobs;
use client::{Answer, StoreClient};
use lease::Lease;
use pruner::Pruner;
pub use runner::Variables;
use runner::{Event, Next, Runner, Turn};
use session::{Reply, Request, Session};

use super::job::JobId;
use super::store::{ChangeListener, Demand, Serves, Store, WorkerInfo};
use crate::engine::new_id;
use crate::policy::Exit;
use crate::report::{Level, Reporting, warn_of_few_slots};
use crate::run::{Ending, Settings};
use crate::sys::{self, Pid};

const RECONNECT: Duration = Duration::from_millis(200);
/// How often running attempts' output is stored, for `logs --follow`.
const OUTPUT_PERIOD: Duration = Duration::from_millis(250);

/// Three pipes, two spools, a stdin and a lock.
const DESCRIPTORS_PER_JOB: u64 = 7;

pub struct Work {
    pub slots: usize,
    pub scope: Scope,
    pub drains: bool,
    pub lease: Duration,
    /// Settings whose only script is [`crate::run::Script::Alert`].
    pub alert: Option<Settings>,
    pub prune_after: Option<Duration>,
    /// What jobs must see differently from the worker.
    pub variables: Variables,
    pub reporting: Reporting,
}

/// Which jobs a worker runs.
pub enum Scope {
    /// Those with one of these names, or all if there is none.
    Names(Vec<String>),
    /// One attempt of this one, in the foreground.
    Job(JobId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Working,
    /// It takes no new job.
    Finishing,
    /// It has told the store that it is going.
    Left,
}

struct Worker {
    runner: Runner,
    jobs: ClaimedJobs,
    client: StoreClient,
    lease: Lease,
    stage: Stage,
    is_foreground: bool,
    was_signalled: bool,
    awaits_reply: bool,
    last_sent: Instant,
    heartbeat_at: Instant,
    look_at: Option<Instant>,
    collect_at: Instant,
    /// Set while the store has only failed since its last reply.
    failure: Option<Failure>,
    exit: Exit,
}

struct Failure {
    error: anyhow::Error,
    when: Instant,
    /// The first may only be of a connection that had gone stale.
    is_repeat: bool,
}

impl Work {
    pub fn run(self, mut store: Store) -> Result<Exit> {
        let is_foreground = matches!(self.scope, Scope::Job(_));
        let slots = warn_of_few_slots(
            sys::make_room_for(self.slots, DESCRIPTORS_PER_JOB),
            self.reporting.logger,
        );
        let label = format!("{}:{}", sys::host_name(), Pid::own().number());
        let serves = match &self.scope {
            Scope::Names(names) => Serves(Some(names.clone()).filter(|names| !names.is_empty())),
            Scope::Job(_) => Serves::NOTHING,
        };
        let names = serves.0.clone().unwrap_or_default();
        let info =
            WorkerInfo { id: new_id()?, label, slots, lease: self.lease, serves, held: Vec::new() };

        let lease = Lease::new(self.lease);
        let changes = ChangeListener::listen(&mut store)?;
        let (stdin_store, prune_store) = (store.another(), store.another());
        store.set_timeout(lease.statement_timeout());
        let session = Session::new(store, info, self.scope, self.drains);
        let now = Instant::now();
        let worker = Worker {
            client: StoreClient::open(session, changes, stdin_store)?,
            runner: Runner::new(slots, is_foreground, self.variables, self.alert, &self.reporting)?,
            jobs: ClaimedJobs::new(slots),
            lease,
            stage: Stage::Working,
            is_foreground,
            was_signalled: false,
            awaits_reply: false,
            last_sent: now,
            heartbeat_at: now,
            look_at: None,
            collect_at: now,
            failure: None,
            exit: if is_foreground { Exit::TRY_LATER } else { Exit::SUCCESS },
        };
        let start_pruner = |age| Pruner::start(prune_store, names, age, self.reporting.logger);
        let pruner = self.prune_after.map(start_pruner).transpose()?;
        worker.run(pruner)
    }
}

impl Worker {
    fn run(mut self, pruner: Option<Pruner>) -> Result<Exit> {
        while self.stage != Stage::Left {
            self.guard_lease();
            self.fail_if_stuck()?;
            self.jobs.start_jobs(&mut self.runner, &mut self.client);
            if !self.awaits_reply && self.send_at() <= Instant::now() {
                self.send();
            }
            let send_at = (!self.awaits_reply).then(|| self.send_at());
            let cut_at = self.lease.cut_at();
            let wake_at = [send_at, cut_at, self.jobs.wake_at()].into_iter().flatten().min();
            let event = self.runner.next(&self.client.watch, wake_at)?;
            // Again, because we may have been frozen meanwhile.
            self.guard_lease();
            match event {
                Event::Readable => self.receive(),
                Event::TurnEnded(turn) => self.end_turn(*turn),
                Event::Signal => self.wind_down(),
                Event::Nothing => {}
            }
        }
        self.client.close();
        // A worker that was told to stop leaves the rest to the next one.
        if let Some(pruner) = pruner.filter(|_| !self.was_signalled) {
            pruner.finish();
        }
        Ok(self.runner.close(self.exit)?)
    }

    fn end_turn(&mut self, turn: Turn) {
        if let (true, Next::End(ending)) = (self.is_foreground, &turn.next) {
            let is_left_to_others = match ending {
                Ending::Abandoned | Ending::Cancelled(Exit::SUCCESS) => true,
                Ending::Cancelled(_) => self.jobs.is_cut(turn.job),
                Ending::Succeeded | Ending::GaveUp(..) => false,
            };
            if !is_left_to_others {
                self.exit = ending.exit();
            }
        }
        self.jobs.finish(turn);
    }

    fn wind_down(&mut self) {
        self.was_signalled = true;
        // So that others soon see that it takes no more jobs.
        self.heartbeat_at = Instant::now();
        self.jobs.give_back_unstarted();
        match self.stage {
            // The engine has passed the signal on.
            _ if self.is_foreground => {}
            Stage::Working if self.jobs.is_empty() => {}
            Stage::Working => self
                .runner
                .log(Level::Warning, "letting running attempts finish; signal again to end them"),
            Stage::Finishing | Stage::Left => self.jobs.interrupt(&mut self.runner),
        }
        self.stage = Stage::Finishing;
    }

    /// Makes sure that nothing of ours runs once another worker may take the jobs.
    fn guard_lease(&mut self) {
        let Some(grace) = self.lease.lapse() else { return };
        if !self.jobs.is_empty() {
            self.runner.log(Level::Error, "cannot renew the lease, so ending the running attempts");
        }
        self.jobs.cut(grace, &mut self.runner);
    }

    /// Fails once all that is left is to hand in results, and the lease has gone without an answer.
    fn fail_if_stuck(&mut self) -> Result<()> {
        let is_done =
            self.jobs.is_empty() && (self.stage == Stage::Finishing || self.is_foreground);
        match self.failure.take_if(|failure| failure.is_repeat && is_done && !self.lease.is_held())
        {
            Some(failure) => Err(failure.error),
            None => Ok(()),
        }
    }

    fn demand(&self) -> Demand {
        if self.stage == Stage::Working { self.jobs.demand() } else { Demand::default() }
    }

    fn is_leaving(&self) -> bool {
        self.stage == Stage::Finishing && self.jobs.is_empty() && !self.runner.is_alerting()
    }

    /// When the store is next spoken to.
    fn send_at(&self) -> Instant {
        if let Some(failure) = &self.failure {
            return failure.when + RECONNECT;
        }
        let has_news = self.jobs.has_reports() || self.client.has_changed() || self.is_leaving();
        let delay =
            if self.jobs.has_enough_queued() { prefetch::BATCH_TIME } else { Duration::ZERO };
        let moments = [
            has_news.then_some(self.last_sent + delay),
            self.look_at.filter(|_| self.demand().now > 0),
            (!self.jobs.is_empty()).then_some(self.collect_at),
        ];
        moments.into_iter().flatten().fold(self.heartbeat_at, Instant::min)
    }

    fn send(&mut self) {
        let now = Instant::now();
        // During an outage, output would only pile up here.
        if self.collect_at <= now && self.failure.is_none() {
            self.jobs.collect_updates(&mut self.runner);
            self.collect_at = now + OUTPUT_PERIOD;
            if self.jobs.unsent.is_empty() && self.send_at() > now {
                return;
            }
        }
        self.client.send(Request {
            is_heartbeat: self.heartbeat_at <= now,
            is_finishing: self.stage == Stage::Finishing,
            leaves: self.is_leaving(),
            demand: self.demand(),
            updates: std::mem::take(&mut self.jobs.unsent),
        });
        self.awaits_reply = true;
        self.last_sent = now;
    }

    fn receive(&mut self) {
        for answer in self.client.receive() {
            match answer {
                Answer::Sync(request, Ok(reply)) => self.accept(&request, reply),
                Answer::Sync(request, Err(error)) => self.note_failure(request, error),
                Answer::Stdin(claim, stdin) => self.jobs.take_stdin(claim, stdin, &mut self.runner),
            }
        }
    }

    fn note_failure(&mut self, request: Request, error: anyhow::Error) {
        self.awaits_reply = false;
        self.jobs.resend(request.updates);
        // With nothing to hand in, there is no need to wait until the store knows that we left.
        if request.leaves && !self.jobs.has_reports() {
            self.stage = Stage::Left;
            return;
        }
        let is_repeat = self.failure.is_some();
        if !is_repeat {
            self.runner.log(Level::Error, &format!("{error:#}; trying again"));
        }
        self.failure = Some(Failure { error, when: Instant::now(), is_repeat });
    }

    fn accept(&mut self, request: &Request, reply: Reply) {
        self.awaits_reply = false;
        if self.failure.take().is_some() {
            self.runner.log(Level::Warning, "the queue answers again");
        }
        for (level, text) in &reply.notices {
            self.runner.log(*level, text);
        }
        for job in &reply.failed {
            self.runner.alert(job);
        }
        if request.is_heartbeat {
            self.heartbeat_at = self.last_sent + self.lease.heartbeat();
        }
        if reply.is_renewed {
            self.lease.renew(self.last_sent);
        }
        self.look_at = reply.look_again.map(|delay| Instant::now() + delay);
        let came_too_late = self.stage == Stage::Finishing && !reply.claims.is_empty();
        self.jobs.reconcile(reply.claims, &reply.holdings, &mut self.runner);
        if came_too_late {
            self.jobs.give_back_unstarted();
        }
        if request.leaves && reply.holdings.is_empty() && self.is_leaving() {
            self.stage = Stage::Left;
        } else if self.is_foreground || reply.is_drained {
            self.stage = Stage::Finishing;
        }
    }
}
