//! Choosing jobs, by their ids or by what they are.

use anyhow::{Result, bail, ensure};
use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};

use super::time::{self, Since};
use crate::queue::add::check_label;
use crate::queue::job::{JobId, State};
use crate::queue::selector::{Selector, Targets};
use crate::queue::store::Store;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Selecting jobs")]
pub struct SelectorArgs {
    /// Jobs in this state; may be repeated
    #[arg(long, value_delimiter = ',',
        value_parser = PossibleValuesParser::new(State::ALL.map(State::name)).try_map(|name| name.parse::<State>()))]
    state: Vec<State>,

    /// Jobs of this name; may be repeated
    #[arg(long, value_parser = check_label)]
    name: Vec<String>,

    /// Jobs with this key
    #[arg(long, value_parser = check_label)]
    key: Vec<String>,

    /// Jobs with this text in their name, key or command, in any case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    grep: Vec<String>,

    /// Jobs that were added or have ended since then: 2h, 09:00, '2030-01-31 09:00'
    #[arg(long, value_name = "TIME", value_parser = time::since)]
    since: Vec<Since>,
}

impl SelectorArgs {
    fn is_given(&self) -> bool {
        let Self { state, name, key, grep, since } = self;
        state.len() + name.len() + key.len() + grep.len() + since.len() > 0
    }

    pub fn selector(self, store: &mut Store) -> Result<Selector> {
        let since = match at_most_one(self.since, "--since")? {
            None => None,
            Some(Since::At(time)) => Some(time),
            Some(Since::Ago(age)) => Some(store.now()? - age),
        };
        Ok(Selector {
            states: self.state,
            names: self.name,
            key: at_most_one(self.key, "--key")?,
            text: at_most_one(self.grep, "--grep")?,
            since,
            ..Selector::default()
        })
    }
}

/// If the later one won, as with other options, a change would reach jobs that were not meant.
fn at_most_one<T>(mut values: Vec<T>, option: &str) -> Result<Option<T>> {
    ensure!(values.len() < 2, "{option} can be given only once");
    Ok(values.pop())
}

#[derive(Args)]
#[group(skip)]
pub struct TargetArgs {
    /// The jobs' ids
    #[arg(value_name = "ID", conflicts_with_all = ["state", "name", "key", "grep", "since"])]
    ids: Vec<JobId>,

    #[command(flatten)]
    selector: SelectorArgs,
}

impl TargetArgs {
    /// An empty variable in a script must not come to mean every job.
    pub fn require(self) -> Result<Self> {
        if self.is_empty() {
            bail!("say which jobs: give their ids, or --state, --name, --key, --grep or --since");
        }
        Ok(self)
    }

    pub fn targets(self, store: &mut Store) -> Result<Targets> {
        if self.ids.is_empty() {
            self.selector.selector(store).map(Targets::Matching)
        } else {
            Ok(Targets::Ids(self.ids))
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty() && !self.selector.is_given()
    }
}
