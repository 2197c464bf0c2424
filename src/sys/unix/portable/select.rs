//! Waiting with `select`.
//!
//! The `poll` of macOS refuses `/dev/tty`, misses the end of a named pipe, reports a descriptor that
//! is listed twice only once, and ignores one that is listed only for its hang-up.

use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::time::{Duration, Instant};

use rustix::event::{
    FdSetElement, FdSetIter, PollFd, PollFlags, Timespec, fd_set_insert, fd_set_num_elements, poll,
    select,
};
use rustix::fs::{OFlags, fcntl_getfl};
use rustix::io::{Errno, retry_on_intr};

use crate::sys::Interest;

/// How often to look for a hang-up that `select` cannot wait for.
const RECHECK: Duration = Duration::from_millis(100);

type Entry<'a> = (BorrowedFd<'a>, Interest);

#[derive(Default)]
pub struct WaitSet<'a>(Vec<Entry<'a>>);

impl<'a> WaitSet<'a> {
    pub fn add(&mut self, descriptor: BorrowedFd<'a>, interest: Interest) {
        self.0.push((descriptor, interest));
    }

    /// Says of each descriptor, in order, whether it is ready.
    pub fn wait(self, timeout: Option<Duration>) -> Result<impl Iterator<Item = bool>, Errno> {
        let began = Instant::now();
        let mut found = Found::select(self.0.iter(), timeout)?;
        if !found.is_empty() && !self.0.iter().any(|entry| found.satisfies(entry)) {
            // A hang-up is awaited as readability, but this one is readable for another reason.
            let others = self.0.iter().filter(|(_, interest)| *interest != Interest::HangUp);
            let left = timeout.map_or(RECHECK, |timeout| timeout.saturating_sub(began.elapsed()));
            found = Found::select(others, Some(left.min(RECHECK)))?;
        }
        Ok(self.0.into_iter().map(move |entry| found.satisfies(&entry)))
    }
}

/// Both are sorted.
struct Found {
    readable: Vec<RawFd>,
    writable: Vec<RawFd>,
}

impl Found {
    fn select<'a>(
        entries: impl Iterator<Item = &'a Entry<'a>> + Clone,
        timeout: Option<Duration>,
    ) -> Result<Self, Errno> {
        let numbers = entries.clone().map(|(descriptor, _)| descriptor.as_raw_fd());
        let bound = numbers.max().unwrap_or(0) + 1;
        let mut reads = vec![FdSetElement::default(); fd_set_num_elements(0, bound)];
        let mut writes = reads.clone();
        for (descriptor, interest) in entries {
            let set = if *interest == Interest::Write { &mut writes } else { &mut reads };
            fd_set_insert(set, descriptor.as_raw_fd());
        }
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        // SAFETY: the sets hold only descriptors that are borrowed, and so open.
        unsafe { select(bound, Some(&mut reads), Some(&mut writes), None, timeout.as_ref()) }?;
        Ok(Self {
            readable: FdSetIter::new(&reads).collect(),
            writable: FdSetIter::new(&writes).collect(),
        })
    }

    fn is_empty(&self) -> bool {
        self.readable.is_empty() && self.writable.is_empty()
    }

    fn satisfies(&self, &(descriptor, interest): &Entry) -> bool {
        let is_in = |numbers: &[RawFd]| numbers.binary_search(&descriptor.as_raw_fd()).is_ok();
        match interest {
            Interest::Read => is_in(&self.readable),
            Interest::Write => is_in(&self.writable),
            Interest::HangUp => is_in(&self.readable) && has_hung_up(descriptor),
        }
    }
}

/// Asks about the direction that we use, since a socket's peer may have shut down only the other.
fn has_hung_up(descriptor: BorrowedFd) -> bool {
    let only_reads =
        fcntl_getfl(descriptor).is_ok_and(|flags| flags & OFlags::RWMODE == OFlags::RDONLY);
    let direction = if only_reads { PollFlags::IN } else { PollFlags::OUT };
    let mut one = [PollFd::from_borrowed_fd(descriptor, direction)];
    let _ = retry_on_intr(|| poll(&mut one, Some(&Timespec::default())));
    one[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}
