//! How many jobs to claim before there is a slot for them.
//!
//! A write to disk for each claim and each result would take longer than a very short job does. So
//! while jobs keep ending within milliseconds, a worker claims many in one transaction.

use std::time::Duration;

/// How much work to claim ahead, and so also how long results wait to be stored together.
pub const BATCH_TIME: Duration = Duration::from_millis(30);
/// A claim that has not started by then goes back, for another worker to take.
pub const LONGEST_WAIT: Duration = Duration::from_millis(200);

const QUICK_JOBS_NEEDED: usize = 3;
/// How many may be claimed ahead for each quick job in a row.
const TRUST: usize = 8;
const MOST_AHEAD: usize = 128;

#[derive(Default)]
pub struct Prefetch {
    quick_in_a_row: usize,
    typical: Duration,
}

impl Prefetch {
    pub fn note(&mut self, took: Duration) {
        self.quick_in_a_row = if took < BATCH_TIME { self.quick_in_a_row + 1 } else { 0 };
        self.typical = (self.typical * 7 + took.min(BATCH_TIME)) / 8;
    }

    pub fn ahead(&self, slots: usize) -> usize {
        if self.quick_in_a_row < QUICK_JOBS_NEEDED {
            return 0;
        }
        let per_slot = BATCH_TIME.as_micros() / self.typical.as_micros().max(1);
        (per_slot as usize * slots).min(self.quick_in_a_row * TRUST).min(MOST_AHEAD)
    }
}
