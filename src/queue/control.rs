//! `run-now` and `cancel`, for the command line and the dashboard alike.

use anyhow::{Result, bail};

use super::job::{Action, JobId};
use super::rescue::Rescuer;
use super::selector::Targets;
use super::store::{Applied, Refused, Store};
use super::watch::until;

/// A cancel returns once none of the jobs' attempts is running. It is an error if a job that was
/// named by its id cannot be changed; the others are changed all the same.
pub fn apply(store: &mut Store, action: Action, targets: &Targets) -> Result<Applied> {
    let applied = store.apply(action, targets)?;
    if !applied.running.is_empty() {
        await_cancels(store, &applied.running)?;
    }
    if let (Targets::Ids(_), Some(why)) = (targets, applied.explain_skipped()) {
        bail!(Refused(why));
    }
    Ok(applied)
}

fn await_cancels(store: &mut Store, jobs: &[JobId]) -> Result<()> {
    let mut rescuer = Rescuer::default();
    until(store, None, |store| {
        let unfinished = store.being_cancelled()?;
        if !jobs.iter().any(|id| unfinished.contains(id)) {
            return Ok(true);
        }
        // Its worker may be dead, with no other to notice.
        rescuer.rescue(store, None)?;
        Ok(false)
    })
}
