//! Sleeping until a descriptor is ready or a moment has come.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rustix::io::Errno;

use super::platform::WaitSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    Read,
    Write,
    /// Only that the other end has closed.
    HangUp,
}

/// The descriptors to wait for, each with a token that says what it stands for.
pub struct Poll<'a, T> {
    descriptors: WaitSet<'a>,
    tokens: Vec<T>,
}

impl<T> Default for Poll<'_, T> {
    fn default() -> Self {
        Self { descriptors: WaitSet::default(), tokens: Vec::new() }
    }
}

impl<'a, T> Poll<'a, T> {
    pub fn add(&mut self, descriptor: BorrowedFd<'a>, interest: Interest, token: T) {
        self.descriptors.add(descriptor, interest);
        self.tokens.push(token);
    }

    /// Returns the tokens of what is ready. It may return early with none.
    pub fn wait(self, until: Option<Instant>) -> io::Result<Vec<T>> {
        let timeout = until.map(|until| {
            // The kernel may oversleep by a small share of the timeout. Waking early, and being
            // called again for the remainder, keeps even a long wait on time.
            let left = until.saturating_duration_since(Instant::now());
            let early = if left > Duration::from_millis(50) { left / 100 } else { Duration::ZERO };
            (left - early).min(Duration::from_secs(86_400))
        });
        let answers = match self.descriptors.wait(timeout) {
            Err(Errno::INTR) => return Ok(Vec::new()),
            answers => answers?,
        };
        let results = self.tokens.into_iter().zip(answers);
        Ok(results.filter_map(|(token, is_ready)| is_ready.then_some(token)).collect())
    }
}

impl Interest {
    /// Whether the descriptor is ready at this moment.
    pub fn is_met(self, descriptor: BorrowedFd) -> bool {
        let mut once = Poll::default();
        once.add(descriptor, self, ());
        once.wait(Some(Instant::now())).is_ok_and(|ready| !ready.is_empty())
    }
}
