//! Choosing jobs, by their ids or by what they are.

use anyhow::{Result, bail};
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
    key: Option<String>,

    /// Jobs with this text in their name, key or command, in any case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    grep: Option<String>,

    /// Jobs that were added or have ended since then: 2h, 09:00, '2030-01-31 09:00'
    #[arg(long, value_name = "TIME", value_parser = time::since)]
    since: Option<Since>,
}

impl SelectorArgs {
    fn is_given(&self) -> bool {
        let Self { state, name, key, grep, since } = self;
        !state.is_empty() || !name.is_empty() || key.is_some() || grep.is_some() || since.is_some()
    }

    pub fn selector(self, store: &mut Store) -> Result<Selector> {
        let since = match self.since {
            None => None,
            Some(Since::At(time)) => Some(time),
            Some(Since::Ago(age)) => Some(store.now()? - age),
        };
        let Self { state: states, name: names, key, grep: text, .. } = self;
        Ok(Selector { states, names, key, text, since, ..Selector::default() })
    }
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
