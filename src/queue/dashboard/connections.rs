//! Gives each request a connection that leads to the queue as it is now.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;

use super::lock;
use crate::queue::store::{Location, Store};

const MOST_IDLE: usize = 4;
const PING_TIMEOUT: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Connections {
    pub location: Location,
    /// It never connects. Others are made from it.
    template: Mutex<Store>,
    idle: Mutex<Vec<Store>>,
}

impl Connections {
    pub fn new(store: Store) -> Self {
        let (location, template) = (store.location().clone(), Mutex::new(store.another()));
        Self { location, template, idle: Mutex::default() }
    }

    pub fn with_store<T>(&self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        let mut store = self.take()?;
        store.set_timeout(STATEMENT_TIMEOUT);
        let result = work(&mut store);
        // An open file would stay the old one when it is replaced. It would also leave its
        // write-ahead log in place, for SQLite to apply to the new one.
        if !matches!(self.location, Location::Sqlite(_)) {
            let mut idle = lock(&self.idle);
            if idle.len() < MOST_IDLE {
                idle.push(store);
            }
        }
        result
    }

    /// An idle connection is tried first: its server may have restarted, or a firewall dropped it.
    fn take(&self) -> Result<Store> {
        let idle = lock(&self.idle).pop();
        if let Some(mut store) = idle {
            store.set_timeout(PING_TIMEOUT);
            if store.now().is_ok() {
                return Ok(store);
            }
        }
        let mut store = lock(&self.template).another();
        store.set_timeout(CONNECT_TIMEOUT);
        store.now()?;
        Ok(store)
    }
}
