//! Waiting with `poll`.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::sys::Interest;

#[derive(Default)]
pub struct WaitSet<'a>(Vec<PollFd<'a>>);

impl<'a> WaitSet<'a> {
    pub fn add(&mut self, descriptor: BorrowedFd<'a>, interest: Interest) {
        let flags = match interest {
            Interest::Read => PollFlags::IN,
            Interest::Write => PollFlags::OUT,
            Interest::HangUp => PollFlags::empty(),
        };
        self.0.push(PollFd::from_borrowed_fd(descriptor, flags));
    }

    /// Says of each descriptor, in order, whether it is ready.
    pub fn wait(mut self, timeout: Option<Duration>) -> Result<impl Iterator<Item = bool>, Errno> {
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        poll(&mut self.0, timeout.as_ref())?;
        Ok(self.0.into_iter().map(|entry| !entry.revents().is_empty()))
    }
}
