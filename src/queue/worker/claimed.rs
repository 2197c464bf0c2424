//! The jobs that a worker holds, from their claims to their reports.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use anyhow::Result;
use tempfile::SpooledTempFile;

use super::client::StoreClient;
use super::prefetch::{LONGEST_WAIT, Prefetch};
use super::runner::{Next, Runner, Tail, Turn, as_input};
use crate::gate::{News, Permit};
use crate::policy::{PerStream, Stream};
use crate::queue::job::{ClaimId, JobId};
use crate::queue::leftovers;
use crate::queue::report::{JobOutcome, Report};
use crate::queue::store::{Chunk, Claim, Demand, Holding, Updates};
use crate::report::Level;
use crate::run::Ending;
use crate::supervisor::Input;

/// How long a job that must run alone keeps a worker from taking others, while it waits for that
/// worker's running jobs to end. It then stays away for as long again.
const LONGEST_WAIT_TO_BE_ALONE: Duration = Duration::from_secs(60);
/// How long a job stays away when its stdin could not be loaded.
const RELOAD_DELAY: Duration = Duration::from_secs(1);

pub struct ClaimedJobs {
    slots: usize,
    /// Waiting for a slot.
    queued: VecDeque<Unstarted>,
    /// In a slot, and waiting for their stdin.
    loading: HashMap<ClaimId, Unstarted>,
    running: HashMap<JobId, Running>,
    /// How many jobs the store last had down as ours.
    held_in_store: usize,
    prefetch: Prefetch,
    /// Nothing starts until then, because leftovers have just been killed.
    paused_until: Option<Instant>,
    /// What the store has yet to be told.
    pub unsent: Updates,
}

struct Unstarted {
    claim: Claim,
    permit: Option<Permit>,
    since: Instant,
}

struct Running {
    claim: ClaimId,
    attempt: i64,
    runs_alone: bool,
    /// It was claimed ahead, and the store has yet to hear that it has begun.
    is_unannounced: bool,
    /// How much of each stream has been collected.
    collected: PerStream<u64>,
    is_cut: bool,
}

impl ClaimedJobs {
    pub fn new(slots: usize) -> Self {
        Self {
            slots,
            queued: VecDeque::new(),
            loading: HashMap::new(),
            running: HashMap::new(),
            held_in_store: 0,
            prefetch: Prefetch::default(),
            paused_until: None,
            unsent: Updates::new(),
        }
    }

    fn in_slots(&self) -> usize {
        self.running.len() + self.loading.len()
    }

    pub fn is_empty(&self) -> bool {
        self.in_slots() == 0 && self.queued.is_empty()
    }

    pub fn demand(&self) -> Demand {
        let mut unstarted = self.queued.iter().chain(self.loading.values());
        if unstarted.any(Unstarted::runs_alone) || self.running.values().any(|job| job.runs_alone) {
            return Demand::default();
        }
        let held = self.in_slots() + self.queued.len();
        let held_ahead = held.saturating_sub(self.slots);
        Demand {
            now: self.slots.saturating_sub(held),
            ahead: self.prefetch.ahead(self.slots).saturating_sub(held_ahead),
        }
    }

    /// Whether enough is claimed ahead that the store can be left alone for now.
    pub fn has_enough_queued(&self) -> bool {
        self.queued.len() * 4 > self.prefetch.ahead(self.slots)
    }

    pub fn has_reports(&self) -> bool {
        self.unsent.values().any(|update| update.report.is_some())
    }

    pub fn wake_at(&self) -> Option<Instant> {
        self.paused_until.or(self.queued.front().map(Unstarted::expires_at))
    }

    /// Takes in new claims, and squares the rest with what the store says is ours.
    pub fn reconcile(
        &mut self,
        claims: Vec<(Claim, Option<Permit>)>,
        holdings: &[Holding],
        runner: &mut Runner,
    ) {
        for (claim, permit) in claims {
            // A job that may wait for the others to end must not keep their places from them.
            let permit = permit.filter(|_| !claim.job.must_run_alone() || holdings.len() == 1);
            self.queued.push_back(Unstarted { claim, permit, since: Instant::now() });
        }
        self.held_in_store = holdings.len();
        let mut unmatched: HashMap<_, _> =
            holdings.iter().map(|holding| (holding.claim, holding.is_cancelling)).collect();
        let mut may_start = |claim: ClaimId| {
            unmatched.get(&claim) == Some(&false) && unmatched.remove(&claim).is_some()
        };
        self.queued.retain(|queued| may_start(queued.claim.job.claim_id()));
        self.loading.retain(|&claim, _| may_start(claim));
        for (&id, job) in &mut self.running {
            match unmatched.remove(&job.claim) {
                Some(false) => {}
                Some(true) => runner.cancel(id, Duration::MAX),
                // Another worker may be running it already.
                None => {
                    job.is_cut = true;
                    runner.cancel(id, Duration::ZERO);
                }
            }
        }
        // Cancelled before they started, or claimed in a commit whose answer never came.
        for claim in unmatched.into_keys() {
            let report = &mut self.unsent.entry(claim).or_default().report;
            report.get_or_insert_with(|| Report::new(JobOutcome::Unstarted, None));
        }
    }

    pub fn start_jobs(&mut self, runner: &mut Runner, client: &mut StoreClient) {
        let now = Instant::now();
        if self.paused_until.is_some_and(|until| now < until) {
            return;
        }
        self.paused_until = None;
        let mut blocked = Vec::new();
        while self.in_slots() + blocked.len() < self.slots
            && let Some(next) = self.queued.pop_front_if(|next| {
                // Until the others' results are stored, its worker's death would cut them too.
                !next.runs_alone() || self.held_in_store == 1
            })
        {
            let job = &next.claim.job;
            if leftovers::kill(job) || self.running.contains_key(&job.id) {
                self.paused_until = Some(now + leftovers::PAUSE);
                blocked.push(next);
            } else if let Some(stdin) = &next.claim.stdin {
                let stdin = Input::Given(stdin.as_slice().into());
                self.start(next, Some(stdin), runner);
            } else if next.claim.spec.has_stdin {
                client.load_stdin(job.claim_id(), job.spec);
                self.loading.insert(job.claim_id(), next);
            } else {
                self.start(next, None, runner);
            }
        }
        while let Some(expired) = self.queued.pop_front_if(|next| next.expires_at() <= now) {
            self.prefetch = Prefetch::default();
            let outcome = if expired.runs_alone() {
                JobOutcome::Waits(LONGEST_WAIT_TO_BE_ALONE)
            } else {
                JobOutcome::Unstarted
            };
            self.give_back(&expired, outcome);
        }
        for job in blocked.into_iter().rev() {
            self.queued.push_front(job);
        }
    }

    pub fn take_stdin(
        &mut self,
        claim: ClaimId,
        stdin: Result<SpooledTempFile>,
        runner: &mut Runner,
    ) {
        let Some(job) = self.loading.remove(&claim) else { return };
        match stdin.and_then(|stdin| Ok(as_input(stdin)?)) {
            Ok(input) => self.start(job, Some(input), runner),
            Err(error) => {
                let id = claim.job;
                runner.log(Level::Error, &format!("job {id}: cannot load its stdin: {error:#}"));
                self.give_back(&job, JobOutcome::Waits(RELOAD_DELAY));
            }
        }
    }

    fn start(&mut self, job: Unstarted, stdin: Option<Input>, runner: &mut Runner) {
        runner.start(&job.claim, job.permit, stdin);
        let job = job.claim.job;
        let running = Running {
            claim: job.claim_id(),
            attempt: job.attempts + 1,
            runs_alone: job.must_run_alone(),
            is_unannounced: job.started.is_none(),
            collected: PerStream::default(),
            is_cut: false,
        };
        self.running.insert(job.id, running);
    }

    fn give_back(&mut self, job: &Unstarted, outcome: JobOutcome) {
        let update = self.unsent.entry(job.claim.job.claim_id()).or_default();
        update.report = Some(Report::new(outcome, None));
    }

    pub fn give_back_unstarted(&mut self) {
        self.prefetch = Prefetch::default();
        let loading = std::mem::take(&mut self.loading).into_values();
        for job in std::mem::take(&mut self.queued).into_iter().chain(loading) {
            self.give_back(&job, JobOutcome::Unstarted);
        }
    }

    /// Ends every attempt without using up a retry.
    pub fn interrupt(&mut self, runner: &mut Runner) {
        for &id in self.running.keys() {
            runner.cancel(id, Duration::MAX);
        }
    }

    /// Ends every attempt within `grace`, because their claims are about to lapse.
    pub fn cut(&mut self, grace: Duration, runner: &mut Runner) {
        self.give_back_unstarted();
        for (&id, job) in &mut self.running {
            job.is_cut = true;
            runner.cancel(id, grace);
        }
    }

    /// Whether this job's claim has lapsed, or was about to.
    pub fn is_cut(&self, id: JobId) -> bool {
        self.running.get(&id).is_some_and(|job| job.is_cut)
    }

    /// Notes for the store which attempts have begun, and what they have printed so far.
    pub fn collect_updates(&mut self, runner: &mut Runner) {
        for (&id, job) in &mut self.running {
            if std::mem::take(&mut job.is_unannounced) {
                self.unsent.entry(job.claim).or_default();
            }
            let news = runner.take_gate_news(id);
            if news != News::default() {
                self.unsent.entry(job.claim).or_default().gate_news.add(news);
            }
            for stream in Stream::BOTH {
                if let Some(tail) = runner.output_since(id, stream, job.collected[stream]) {
                    job.collect(stream, tail, &mut self.unsent);
                }
            }
        }
    }

    pub fn finish(&mut self, mut turn: Turn) {
        let Some(mut job) = self.running.remove(&turn.job) else { return };
        self.prefetch.note(turn.took);
        if turn.attempt.is_some() {
            for stream in Stream::BOTH {
                job.collect(stream, std::mem::take(&mut turn.output[stream]), &mut self.unsent);
            }
        }
        let outcome = match turn.next {
            Next::Wait(wait) => JobOutcome::Waits(wait),
            Next::End(Ending::Succeeded) => JobOutcome::Succeeded,
            Next::End(Ending::GaveUp(stop, exit)) => {
                JobOutcome::Failed { exit_code: exit.code(), why: stop.to_string() }
            }
            Next::AtGate => JobOutcome::HeldAtGate,
            Next::End(_) if turn.attempt.is_none() => JobOutcome::Unstarted,
            Next::End(_) if job.is_cut && turn.was_interrupted => JobOutcome::Cut,
            Next::End(_) => JobOutcome::Waits(Duration::ZERO),
        };
        let update = self.unsent.entry(job.claim).or_default();
        update.gate_news.add(turn.gate_news);
        update.report = Some(Report::new(outcome, turn.attempt));
    }

    /// Takes back updates that did not reach the store.
    pub fn resend(&mut self, earlier: Updates) {
        for (claim, later) in std::mem::replace(&mut self.unsent, earlier) {
            let update = self.unsent.entry(claim).or_default();
            update.output.extend(later.output);
            update.gate_news.add(later.gate_news);
            update.report = update.report.take().or(later.report);
        }
    }
}

impl Unstarted {
    fn runs_alone(&self) -> bool {
        self.claim.job.must_run_alone()
    }

    fn expires_at(&self) -> Instant {
        self.since + if self.runs_alone() { LONGEST_WAIT_TO_BE_ALONE } else { LONGEST_WAIT }
    }
}

impl Running {
    /// Adds the part of a stream's end that has not been collected yet.
    fn collect(&mut self, stream: Stream, Tail { size, mut data }: Tail, unsent: &mut Updates) {
        let new = size.saturating_sub(self.collected[stream]) as usize;
        data.drain(..data.len().saturating_sub(new));
        self.collected[stream] = size;
        if !data.is_empty() {
            let chunk =
                Chunk { job: self.claim.job, attempt: self.attempt, stream, ends_at: size, data };
            unsent.entry(self.claim).or_default().output.push(chunk);
        }
    }
}
