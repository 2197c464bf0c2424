//! Hearing of a change at once, where the database allows it. What is heard is only a hint to look.

use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use tokio::runtime::Runtime;

use super::connection::{Connection, runtime};
use super::inbox::A_WAITING_ROW;
use super::{Location, Store, server};
use crate::sys::{self, Interest, Poll};

/// How often to look where nothing can be heard.
const QUICK_POLL: Duration = Duration::from_millis(40);
const SERVER_POLL: Duration = Duration::from_millis(250);
/// Linux takes about 10 ms to close a watch on a file, so a short command only polls.
const WATCH_AFTER: Duration = Duration::from_millis(200);
const UNWATCHED_POLL: Duration = Duration::from_millis(5);

pub(super) fn commit_and_notify(db: &mut Connection, location: &Location) -> Result<()> {
    match location {
        Location::Postgres(_) => db.script("NOTIFY retry_queue; COMMIT"),
        Location::MySql(_) => {
            db.script("INSERT INTO retry_changes VALUES (1, 1) ON DUPLICATE KEY UPDATE changes = changes + 1; COMMIT")
        }
        Location::Sqlite(path) => {
            db.script("COMMIT")?;
            // By name: closing a descriptor for the file would drop SQLite's locks on it.
            let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
            let _ = utimensat(
                CWD,
                path,
                &Timestamps { last_access: now, last_modification: now },
                AtFlags::empty(),
            );
            Ok(())
        }
    }
}

pub struct ChangeListener(Source);

enum Source {
    Unwatched {
        path: PathBuf,
        until: Instant,
    },
    Touch(OwnedFd),
    Notify {
        options: Box<PgConnectOptions>,
        listener: Option<Box<PgListener>>,
        runtime: Runtime,
    },
    /// The number that each change adds to, read on a connection of its own.
    Counter {
        store: Box<Store>,
        seen: Option<i64>,
    },
    Timer(Duration),
}

impl ChangeListener {
    /// Start listening before you look, or a change in between is missed.
    pub fn listen(store: &mut Store) -> Result<Self> {
        Ok(Self(match store.location().clone() {
            Location::Sqlite(path) => {
                Source::Unwatched { path, until: Instant::now() + WATCH_AFTER }
            }
            Location::Postgres(url) if store.read(is_direct)? => {
                let (options, runtime) = (Box::new(server::postgres_options(&url)?), runtime()?);
                Source::Notify { listener: subscribe(&options, &runtime), options, runtime }
            }
            Location::Postgres(_) => Source::Timer(SERVER_POLL),
            Location::MySql(_) => Source::Counter {
                seen: store.read(count_changes)?,
                store: Box::new(store.another()),
            },
        }))
    }

    /// Returns when something may have changed, and after `longest` at the latest.
    pub fn wait(&mut self, longest: Duration) {
        match &mut self.0 {
            Source::Timer(period) => std::thread::sleep(longest.min(*period)),
            Source::Unwatched { until, .. } if Instant::now() < *until => {
                std::thread::sleep(longest.min(UNWATCHED_POLL));
            }
            Source::Unwatched { path, .. } => {
                self.0 = sys::watch_touches(path).map_or(Source::Timer(QUICK_POLL), Source::Touch);
            }
            Source::Counter { store, seen } => {
                let started = Instant::now();
                while let Some(left) = longest.checked_sub(started.elapsed()) {
                    std::thread::sleep(left.min(QUICK_POLL));
                    let Ok(count) = store.read(count_changes) else {
                        return std::thread::sleep(left.min(SERVER_POLL));
                    };
                    if std::mem::replace(seen, count) != count {
                        return;
                    }
                }
            }
            Source::Touch(touches) => {
                let mut poll = Poll::default();
                poll.add(touches.as_fd(), Interest::Read, ());
                let _ = poll.wait(Some(Instant::now() + longest));
                let _ = sys::read_some(touches.as_fd(), &mut Vec::new(), 4096);
            }
            Source::Notify { options, listener: listener @ None, runtime } => {
                std::thread::sleep(longest.min(SERVER_POLL));
                *listener = subscribe(options, runtime);
            }
            Source::Notify { listener, runtime, .. } => runtime.block_on(async {
                let Some(open) = listener else { return };
                match tokio::time::timeout(longest, open.try_recv()).await {
                    Ok(Ok(Some(_))) => while open.next_buffered().is_some() {},
                    Ok(Ok(None) | Err(_)) => *listener = None,
                    Err(_quiet) => {}
                }
            }),
        }
    }
}

/// An application's insert adds nothing to the counter, so the inbox is looked at too.
fn count_changes(db: &mut Connection) -> Result<Option<i64>> {
    let sql = format!(
        "SELECT COALESCE((SELECT changes FROM retry_changes WHERE id = 1), 0) * 1000 \
         + (SELECT COUNT({A_WAITING_ROW}) FROM retry_definitions d)"
    );
    db.integer(&sql, &[])
}

/// Whether the PostgreSQL session is ours alone. On a pooled one, `LISTEN` would send our
/// notifications to other clients. The driver gives these settings as it connects, and the server
/// credits them to the client only if no pooler came between.
fn is_direct(db: &mut Connection) -> Result<bool> {
    let sql = "SELECT COUNT(*) FROM pg_settings \
               WHERE name IN ('DateStyle', 'TimeZone', 'client_encoding') AND source = 'client'";
    Ok(db.integer(sql, &[])? == Some(3))
}

fn subscribe(options: &PgConnectOptions, runtime: &Runtime) -> Option<Box<PgListener>> {
    let subscribe = async {
        let pool = PgPoolOptions::new().max_connections(1).max_lifetime(None).idle_timeout(None);
        let mut listener =
            PgListener::connect_with(&pool.connect_lazy_with(options.clone())).await?;
        listener.eager_reconnect(false);
        listener.listen("retry_queue").await.map(|()| Box::new(listener))
    };
    runtime.block_on(async {
        tokio::time::timeout(Duration::from_secs(5), subscribe).await.ok()?.ok()
    })
}

impl Drop for ChangeListener {
    fn drop(&mut self) {
        if let Source::Notify { listener, runtime, .. } = &mut self.0 {
            // A listener spawns a task when it is dropped.
            let _inside = runtime.enter();
            *listener = None;
        }
    }
}
