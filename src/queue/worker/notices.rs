//! What the store's thread has to tell the user, with each thing said only once.

use std::collections::HashSet;

use anyhow::Result;

use crate::gate::{self, Gatekeeper};
use crate::policy::Name;
use crate::queue::store::Store;
use crate::report::Level;

#[derive(Default)]
pub struct Notices {
    untold: Vec<(Level, String)>,
    warned_of: HashSet<String>,
    open_circuits: Vec<Name>,
}

impl Notices {
    pub fn take(&mut self) -> Vec<(Level, String)> {
        std::mem::take(&mut self.untold)
    }

    pub fn error(&mut self, text: String) {
        self.untold.push((Level::Error, text));
    }

    /// For a cause that is met again at every look.
    pub fn warn_once(&mut self, text: String) {
        if self.warned_of.insert(text.clone()) {
            self.error(text);
        }
    }

    pub fn circuit(&mut self, name: &Name, is_open: bool) {
        if is_open == self.open_circuits.contains(name) {
            return;
        }
        self.open_circuits.retain(|open| open != name);
        self.open_circuits.extend(is_open.then(|| name.clone()));
        let state = if is_open { "open, so its jobs wait" } else { "closed again" };
        self.untold.push((Level::Warning, format!("circuit {name} is {state}")));
    }

    /// Another may have closed a circuit, and left no job by which this worker would find out.
    pub fn check_circuits(&mut self, store: &mut Store) -> Result<()> {
        if self.open_circuits.is_empty() {
            return Ok(());
        }
        let open = store.open_circuits()?;
        for name in self.open_circuits.clone() {
            let is_open_here = matches!(Gatekeeper::new(gate::Files).opening(&name), Ok(Some(_)));
            self.circuit(&name, is_open_here || open.contains_key(name.as_str()));
        }
        Ok(())
    }
}
