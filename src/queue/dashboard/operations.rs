//! What the buttons do. Each makes the same call as its command-line twin.
//!
//! An operation may outlast its request: a cancel waits for a lost worker's lease. So it has an id,
//! by which later pages tell how it went. A form that is sent twice brings the same id twice.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::http::StatusCode;
use tokio::sync::watch;

use super::Site;
use super::layout::quantity;
use super::pages::problem;
use super::recent::Recent;
use crate::queue::add::check_label;
use crate::queue::control;
use crate::queue::job::{Action, JobId};
use crate::queue::selector::{Selector, Targets};
use crate::queue::store::{Refused, Store};

/// How long a request waits for its operation.
const PATIENCE: Duration = Duration::from_secs(5);
const SUCCESS_SHOWN_FOR: Duration = Duration::from_secs(8);
const LONGEST_SHOWN: Duration = Duration::from_secs(86_400);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OperationId(u64);

impl OperationId {
    pub fn new() -> Self {
        Self(fastrand::u64(..))
    }
}

impl fmt::Display for OperationId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:x}", self.0)
    }
}

impl FromStr for OperationId {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

pub enum Operation {
    OnJob(Action, JobId),
    OnMatching(Action, Selector),
    Pause(String),
    Resume(String),
}

/// Each has a sentence for the operator.
#[derive(Clone)]
pub enum Outcome {
    Underway(String),
    Done(String),
    Partial(String),
    Failed(StatusCode, String),
}

pub fn label(action: Action) -> &'static str {
    match action {
        Action::RunNow => "Run now",
        Action::Cancel => "Cancel",
    }
}

impl Operation {
    fn label(&self) -> &'static str {
        match self {
            Self::OnJob(action, _) | Self::OnMatching(action, _) => label(*action),
            Self::Pause(_) => "Pause",
            Self::Resume(_) => "Resume",
        }
    }

    fn perform(self, store: &mut Store) -> Result<Outcome> {
        let verb = |action| match action {
            Action::RunNow => "Queued",
            Action::Cancel => "Cancelled",
        };
        let checked = |name: &str| {
            check_label(name).map_err(|why| Refused(format!("that is no name: {why}")))
        };
        let done = match self {
            Self::OnJob(action, id) => {
                control::apply(store, action, &Targets::Ids(vec![id]))?;
                format!("{} job #{id}.", verb(action))
            }
            Self::OnMatching(action, selector) => {
                let applied = control::apply(store, action, &Targets::Matching(selector))?;
                let done = format!("{} {}.", verb(action), quantity(applied.count as i64, "job"));
                if let Some(why) = applied.explain_skipped() {
                    return Ok(Outcome::Partial(format!("{done} The rest were left: {why}")));
                }
                done
            }
            Self::Pause(name) => {
                store.pause(&checked(&name)?)?;
                format!("Paused {name}.")
            }
            Self::Resume(name) => {
                store.resume(&checked(&name)?)?;
                format!("Resumed {name}.")
            }
        };
        Ok(Outcome::Done(done))
    }
}

#[derive(Default)]
pub struct Operations(Recent<OperationId, watch::Receiver<Outcome>>);

impl Operations {
    pub fn outcome(&self, id: OperationId) -> Option<Outcome> {
        Some(self.0.get(&id)?.borrow().clone())
    }
}

/// Starts the operation, unless one of that id is underway or has just been done. Returns how it
/// stands when it ends, or after a few seconds.
pub async fn run(site: &Arc<Site>, id: OperationId, operation: Operation) -> Outcome {
    let earlier =
        site.operations.0.get(&id).filter(|it| !matches!(*it.borrow(), Outcome::Failed(..)));
    let mut progress = earlier.unwrap_or_else(|| start(Arc::clone(site), id, operation));
    let end = progress.wait_for(|outcome| !matches!(outcome, Outcome::Underway(_)));
    drop(tokio::time::timeout(PATIENCE, end).await);
    progress.borrow().clone()
}

fn start(site: Arc<Site>, id: OperationId, operation: Operation) -> watch::Receiver<Outcome> {
    let label = operation.label();
    let (sender, progress) = watch::channel(Outcome::Underway(format!("{label}: still working…")));
    site.operations.0.insert(id, progress.clone(), LONGEST_SHOWN);
    tokio::task::spawn_blocking(move || {
        let result = site.connections.with_store(|store| operation.perform(store));
        let outcome = result.unwrap_or_else(|error| {
            Outcome::Failed(problem::status_of(&error), format!("{label} failed: {error:#}"))
        });
        if let Outcome::Done(_) = outcome {
            site.operations.0.insert(id, sender.subscribe(), SUCCESS_SHOWN_FOR);
        }
        site.searches.forget();
        sender.send_replace(outcome);
    });
    progress
}
