//! A web page for looking at the queue and acting on it, rendered here and needing nothing else.

mod address;
mod connections;
mod failure;
mod guard;
mod layout;
mod links;
mod operations;
mod output;
mod pages;
mod recent;
mod routes;
mod search;
mod token;

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use address::Address;
use anyhow::{Context, Result};
use connections::Connections;
use failure::Failures;
use guard::{Access, Guard};
use links::Links;
use operations::Operations;
use output::Excerpts;
use search::Searches;

use super::store::Store;
use crate::report::{Level, Logger};

/// Each may hold a connection. A cancel keeps its thread until the attempts have ended.
const MOST_THREADS: usize = 16;

pub struct Dashboard {
    /// `HOST:PORT`
    pub listen: Option<String>,
    pub replaces_token: bool,
    pub logger: Logger,
}

/// What all requests share.
struct Site {
    guard: Guard,
    connections: Connections,
    operations: Operations,
    searches: Searches,
    failures: Failures,
    excerpts: Excerpts,
}

/// One request that the guard has admitted.
#[derive(Clone)]
struct Visit {
    site: Arc<Site>,
    access: Access,
    links: Links,
}

impl Dashboard {
    /// Prints the URL, and serves until the process is ended.
    pub fn serve(self, store: Store, out: &mut impl Write) -> Result<()> {
        let connections = Connections::new(store);
        let listen = self.listen.as_deref();
        let Address { listener, token, lock: _held } =
            Address::take(&connections.location, listen, self.logger)?;
        if self.replaces_token {
            token.replace().context("cannot store a new token")?;
        }
        let address = listener.local_addr()?;
        if !address.ip().is_loopback() {
            self.logger.log_now(Level::Warning, "the dashboard has no TLS, so its token and jobs' output cross the network in the clear");
        }
        let guard = Guard::new(token, address, listen)?;
        writeln!(out, "{}", guard.url().context("the token's file has vanished")?)?;
        out.flush()?;

        let site = Arc::new(Site {
            guard,
            connections,
            operations: Operations::default(),
            searches: Searches::default(),
            failures: Failures::default(),
            excerpts: Excerpts::default(),
        });
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(MOST_THREADS)
            .build()?;
        let router = routes::router(Arc::clone(&site));
        Ok(runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
        })?)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
