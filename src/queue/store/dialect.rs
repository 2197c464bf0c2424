//! The SQL that differs between the three databases.

use std::fmt::Write;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
    MySql,
}

/// What an insert does to a row that is already there.
#[derive(Clone, Copy)]
pub enum Merge {
    Replace,
    Add,
}

impl Dialect {
    /// How long a connection may go unused. MySQL's `wait_timeout` also ends one that is only quiet.
    pub fn longest_rest(self) -> Duration {
        if self == Self::MySql { Duration::from_secs(5) } else { Duration::MAX }
    }

    /// Run on each new connection, to the same ends as PostgreSQL's [`Self::begin`].
    pub fn session(self) -> &'static str {
        match self {
            Self::Sqlite => {
                "PRAGMA busy_timeout = 500; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 16777216"
            }
            // Behind a pooler, a session's settings would pass to other clients.
            Self::Postgres => "",
            Self::MySql => {
                "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; SET SESSION wait_timeout = 8"
            }
        }
    }

    /// Commits are synced, where a client may ask for that. A server drops a client that stalls
    /// with rows locked, so that a frozen worker cannot keep its jobs.
    pub fn begin(self) -> &'static str {
        match self {
            // SQLite tries a lock less and less often, and would miss the gaps in a long task.
            Self::Sqlite => "PRAGMA busy_timeout = 3; BEGIN IMMEDIATE; PRAGMA busy_timeout = 500",
            Self::Postgres => {
                "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '8s'; \
                 SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; \
                 SET LOCAL enable_sort = off; SET LOCAL jit = off; \
                 SELECT set_config('synchronous_commit', 'on', true) \
                 WHERE current_setting('synchronous_commit') = 'off'"
            }
            Self::MySql => "BEGIN",
        }
    }

    /// Lists the tables that a query would find by their bare names.
    pub fn tables(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT name FROM sqlite_schema",
            Self::Postgres => {
                "SELECT relname::text FROM pg_class WHERE relname LIKE 'retry%' AND pg_table_is_visible(oid)"
            }
            Self::MySql => {
                "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()"
            }
        }
    }

    /// An expression for milliseconds since 1970 by the database's clock, which all machines share.
    pub fn now(self) -> &'static str {
        match self {
            Self::Sqlite => "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
            Self::Postgres => "(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
            Self::MySql => "CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)",
        }
    }

    /// Locks the rows that a query reads. A SQLite writer already has the whole file.
    pub fn for_update(self) -> &'static str {
        if self == Self::Sqlite { "" } else { "FOR UPDATE" }
    }

    /// The same, but passing over rows that another transaction has locked.
    pub fn skip_locked(self) -> &'static str {
        if self == Self::Sqlite { "" } else { "FOR UPDATE SKIP LOCKED" }
    }

    /// Names the index to use. A queue swings between empty and huge faster than statistics do.
    /// PostgreSQL has no such hint; the settings in [`Self::begin`] leave it only the ordered index scan.
    pub fn using(self, index: &str) -> String {
        match self {
            Self::Sqlite => format!("INDEXED BY {index}"),
            Self::Postgres => String::new(),
            Self::MySql => format!("FORCE INDEX ({index})"),
        }
    }

    /// The bytes of an expression that is text. They are UTF-8.
    pub fn bytes_of(self, text: &str) -> String {
        match self {
            Self::Sqlite => format!("CAST({text} AS BLOB)"),
            Self::Postgres => format!("convert_to({text}, 'UTF8')"),
            Self::MySql => text.into(),
        }
    }

    /// A condition that a column of bytes has the bytes `?`.
    pub fn contains(self, column: &str) -> String {
        match self {
            Self::Postgres => format!("position(? in {column}) > 0"),
            Self::Sqlite | Self::MySql => format!("instr({column}, ?) > 0"),
        }
    }

    /// The end of an `INSERT` that changes these columns of a row whose key is already there.
    pub fn on_conflict(self, table: &str, key: &str, columns: &str, merge: Merge) -> String {
        let assign = |column: &str| {
            let new = if self == Self::MySql {
                format!("VALUES({column})")
            } else {
                format!("excluded.{column}")
            };
            match merge {
                Merge::Replace => format!("{column} = {new}"),
                Merge::Add => format!("{column} = {table}.{column} + {new}"),
            }
        };
        let assignments = columns.split(", ").map(assign).collect::<Vec<_>>().join(", ");
        match self {
            Self::MySql => format!("ON DUPLICATE KEY UPDATE {assignments}"),
            Self::Sqlite | Self::Postgres => {
                format!("ON CONFLICT ({key}) DO UPDATE SET {assignments}")
            }
        }
    }

    /// Rewrites each `?` as this database spells a parameter.
    pub fn placeholders(self, sql: &str) -> String {
        if self != Self::Postgres {
            return sql.into();
        }
        let mut parts = sql.split('?');
        let first = parts.next().unwrap_or_default().to_owned();
        parts.zip(1..).fold(first, |mut numbered, (part, number)| {
            let _ = write!(numbered, "${number}{part}");
            numbered
        })
    }
}
