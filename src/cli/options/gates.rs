//! Limits that hold across processes.

use std::time::Duration;

use clap::{Args, ValueEnum};

use crate::cli::at_least_one;
use crate::policy::{Circuit, ConcurrencyLimit, Gates, Name, Rate, WhenFull, duration};

const MOST_PLACES: u16 = 10_000;

#[derive(Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Shared between processes")]
pub struct GateArgs {
    /// At most N attempts under NAME at once
    ///
    /// This holds across all of this user's processes on the machine. Only a running attempt
    /// counts, not a wait, a hook or a process that has died.
    #[arg(long, value_name = "NAME=N", value_parser = places, hide_short_help = true)]
    concurrency_limit: Option<(Name, u16)>,

    /// What to do when the limit is reached [default: wait]
    #[arg(long, value_name = "ACTION", requires = "concurrency_limit", hide_short_help = true)]
    when_full: Option<Action>,

    /// Stop calling NAME for a while if it keeps failing
    ///
    /// After enough retryable failures in a row nothing runs for the cooldown, and then one trial
    /// attempt decides. A new run exits 75; a run under way, an item or a job waits.
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    circuit: Option<Name>,

    /// The failures in a row that open the circuit [default: 5]
    #[arg(long, value_name = "N", requires = "circuit", value_parser = at_least_one::<u32>, hide_short_help = true)]
    circuit_threshold: Option<u32>,

    /// How long the circuit stays open [default: 30s]
    #[arg(long, value_name = "D", requires = "circuit", value_parser = duration::parse, hide_short_help = true)]
    circuit_cooldown: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Action {
    /// Wait for a turn
    Wait,
    /// Exit 75
    Reject,
}

impl GateArgs {
    pub fn gates(self, rate: Option<Rate>) -> Gates {
        let when_full =
            if self.when_full == Some(Action::Reject) { WhenFull::Reject } else { WhenFull::Wait };
        Gates {
            rate,
            batch: None,
            limit: self.concurrency_limit.map(|(name, places)| ConcurrencyLimit {
                name,
                places,
                when_full,
            }),
            circuit: self.circuit.map(|name| Circuit {
                name,
                threshold: self.circuit_threshold.unwrap_or(5),
                cooldown: self.circuit_cooldown.unwrap_or(Duration::from_secs(30)),
            }),
        }
    }
}

fn places(text: &str) -> Result<(Name, u16), String> {
    let (name, count) = text.rsplit_once('=').ok_or("write it as NAME=N, like api=4")?;
    let places = count.parse().ok().filter(|places| (1..=MOST_PLACES).contains(places));
    Ok((name.parse()?, places.ok_or(format!("N must be a number from 1 to {MOST_PLACES}"))?))
}
