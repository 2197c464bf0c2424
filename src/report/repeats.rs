//! Summing up a batch's notices, once there are more than anyone would read.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem;
use std::time::{Duration, Instant};

use super::{Level, Logger, count};
use crate::supervisor::Outputs;

const SHOWN_AT_FIRST: u32 = 20;
const PERIOD: Duration = Duration::from_secs(10);
/// Enough for one item's failure and its end, so that a trickle is never summed up.
const SHOWN_EACH_PERIOD: u32 = 2;
const MOST_KINDS: usize = 5;

pub struct Repeats {
    allowance: u32,
    period_began: Instant,
    /// How many notices of each kind were left out since the last sum.
    omitted: BTreeMap<String, u64>,
}

impl Repeats {
    pub(super) fn new() -> Self {
        Self { allowance: SHOWN_AT_FIRST, period_began: Instant::now(), omitted: BTreeMap::new() }
    }

    /// Whether to leave this notice out, and only count it.
    pub(super) fn omits(&mut self, kind: &str) -> bool {
        let Some(rest) = self.allowance.checked_sub(1) else {
            *self.omitted.entry(kind.into()).or_default() += 1;
            return true;
        };
        self.allowance = rest;
        false
    }

    pub(super) fn sum_up_if_due(&mut self, logger: Logger, outputs: &Outputs) {
        if self.period_began.elapsed() >= PERIOD {
            self.period_began = Instant::now();
            self.allowance = (self.allowance + SHOWN_EACH_PERIOD).min(SHOWN_AT_FIRST);
            self.sum_up(logger, outputs);
        }
    }

    pub(super) fn sum_up(&mut self, logger: Logger, outputs: &Outputs) {
        let mut kinds: Vec<_> = mem::take(&mut self.omitted).into_iter().collect();
        if kinds.is_empty() {
            return;
        }
        let total = count(kinds.iter().map(|(_, times)| times).sum(), "more notice");
        kinds.sort_by_key(|&(_, times)| Reverse(times));
        kinds.truncate(MOST_KINDS);
        let kinds: Vec<_> = kinds.iter().map(|(kind, times)| format!("{times} x {kind}")).collect();
        let text = format!("{total}, which -v would show: {}", kinds.join(", "));
        logger.log(Level::Warning, &text, outputs);
    }
}
