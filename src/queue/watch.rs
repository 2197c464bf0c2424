//! Following jobs as they go.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use thiserror::Error;

use super::job::{JobId, KEPT_OUTPUTS};
use super::store::{ChangeListener, NoSuchJob, Store};
use crate::engine::RECORDED;
use crate::policy::{PerStream, Stream};
use crate::report::count;
use crate::sys;

/// How long the database may be away before a watcher gives up.
const OUTAGE: Duration = Duration::from_secs(60);
/// In case a notification is lost, or a worker dies without one.
const LONGEST_QUIET: Duration = Duration::from_secs(1);

#[derive(Debug, Error)]
#[error("the time is up")]
pub struct TimeIsUp;

/// Calls `look` after each change until it says that it has seen enough, or else [`TimeIsUp`].
pub fn until(
    store: &mut Store,
    deadline: Option<Instant>,
    mut look: impl FnMut(&mut Store) -> Result<bool>,
) -> Result<()> {
    if look(store)? {
        return Ok(());
    }
    let mut changes = ChangeListener::listen(store)?;
    let mut answered = Instant::now();
    let left = || deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
    loop {
        if deadline.is_some() {
            store.set_timeout(left().clamp(LONGEST_QUIET, OUTAGE / 2));
        }
        match look(store) {
            Ok(true) => return Ok(()),
            Ok(false) => answered = Instant::now(),
            Err(error)
                if error.is::<NoSuchJob>()
                    || error.is::<std::io::Error>()
                    || answered.elapsed() > OUTAGE =>
            {
                return Err(error);
            }
            Err(_) => {}
        }
        if left().is_zero() {
            bail!(TimeIsUp);
        }
        changes.wait(LONGEST_QUIET.min(left()));
    }
}

/// Writes an attempt's stdout and stderr to ours; by default the latest attempt's.
pub fn logs(store: &mut Store, id: JobId, chosen: Option<i64>, follows: bool) -> Result<()> {
    let job = store.job(id)?;
    let mut attempt = chosen.unwrap_or(job.attempts_begun().max(1));
    ensure!(
        job.has_output_of(attempt),
        "the output of attempt {attempt} is gone; a job keeps that of its first and its latest {KEPT_OUTPUTS}"
    );
    let (mut shown, mut begun) = (PerStream::<u64>::default(), 0);
    until(store, None, |store| {
        // Read first: an attempt that has ended by now has all its output stored.
        let job = store.job(id)?;
        begun = job.attempts_begun();
        loop {
            for (stream, descriptor) in
                [(Stream::Stdout, sys::STDOUT), (Stream::Stderr, sys::STDERR)]
            {
                let chunk = store.output(id, attempt, stream, shown[stream], RECORDED)?;
                sys::write_all(descriptor, &chunk.data)?;
                shown[stream] = chunk.ends_at;
            }
            let has_ended = job.attempts >= attempt;
            if !follows || !has_ended || chosen.is_some() {
                return Ok(!follows || has_ended || job.state.has_ended());
            }
            attempt += 1;
            shown = PerStream::default();
        }
    })?;
    let had = count(begun as u64, "attempt");
    ensure!(chosen.is_none_or(|chosen| chosen <= begun), "job {id} has had {had}");
    Ok(())
}
