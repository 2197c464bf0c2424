//! One connection to any of the databases, with blocking calls that cannot hang.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use sqlx::mysql::MySqlConnection;
use sqlx::postgres::PgConnection;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection as _};
use tokio::runtime::{Builder, Runtime};

use super::dialect::{Dialect, Merge};
use super::errors::{DatabaseError, NoQueue, is_contention};
use super::value::{Row, Value};
use super::{IfMissing, Location, server};
use crate::policy::duration::show;
use crate::queue::job::Time;

/// Large values are stored in pieces of this size. Servers limit a statement, some to 1 MiB.
pub const PIECE: usize = 256 << 10;

enum Driver {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
    MySql(MySqlConnection),
}

/// Compiles the same code once for each driver's own types.
macro_rules! with_driver {
    ($driver:expr, $name:ident => $body:expr) => {
        match $driver {
            Driver::Sqlite($name) => $body,
            Driver::Postgres($name) => $body,
            Driver::MySql($name) => $body,
        }
    };
}

pub struct Connection {
    driver: Driver,
    runtime: Runtime,
    /// Any one step fails once it has taken this long.
    pub timeout: Duration,
    pub dialect: Dialect,
    pub last_used: Instant,
}

pub fn runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

impl Connection {
    pub fn open(location: &Location, if_missing: IfMissing, timeout: Duration) -> Result<Self> {
        let runtime = runtime()?;
        let (driver, dialect) = match location {
            Location::Sqlite(path) => {
                prepare_file(path, if_missing)?;
                let options = SqliteConnectOptions::new().filename(path);
                (Driver::Sqlite(block_on(&runtime, timeout, options.connect())?), Dialect::Sqlite)
            }
            Location::Postgres(url) => {
                let options = server::postgres_options(url)?;
                let driver = block_on(&runtime, timeout, options.connect())?;
                (Driver::Postgres(driver), Dialect::Postgres)
            }
            Location::MySql(url) => {
                let options = server::mysql_options(url)?;
                (Driver::MySql(block_on(&runtime, timeout, options.connect())?), Dialect::MySql)
            }
        };
        let mut connection = Self { driver, runtime, timeout, dialect, last_used: Instant::now() };
        connection.script(dialect.session())?;
        Ok(connection)
    }

    /// Runs statements that have no parameters.
    pub fn script(&mut self, sql: &'static str) -> Result<()> {
        if sql.is_empty() {
            return Ok(());
        }
        let run = async {
            with_driver!(&mut self.driver, driver => sqlx::raw_sql(sql).execute(driver).await.map(drop))
        };
        block_on(&self.runtime, self.timeout, run)
    }

    /// The same, again and again while another connection has SQLite's lock.
    pub fn patiently(&mut self, sql: &'static str) -> Result<()> {
        let started = Instant::now();
        loop {
            match self.script(sql) {
                Err(error) if is_contention(&error) && started.elapsed() < self.timeout => {}
                result => return result,
            }
        }
    }

    /// Runs queries that change nothing.
    pub fn read<T>(&mut self, queries: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // PostgreSQL's settings last only for a transaction, as does a pooler's choice of server.
        if self.dialect != Dialect::Postgres {
            return queries(self);
        }
        self.script(self.dialect.begin())?;
        let value = queries(self)?;
        self.script("COMMIT")?;
        Ok(value)
    }

    /// `sql` is always our own text; everything from a user goes in `values`.
    fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Row>> {
        let sql = AssertSqlSafe(self.dialect.placeholders(sql));
        self.last_used = Instant::now();
        // A named statement would stay on a pooled server, where another client may use the name.
        let is_kept = self.dialect != Dialect::Postgres;
        let run = async {
            with_driver!(&mut self.driver, driver => {
                let query = sqlx::query(sql).persistent(is_kept);
                let query = values.iter().fold(query, |query, value| match *value {
                    Value::Integer(number) => query.bind(number),
                    Value::Text(text) => query.bind(text),
                    Value::Bytes(bytes) => query.bind(bytes),
                });
                Ok(query.fetch_all(driver).await?.into_iter().map(Row::from).collect())
            })
        };
        block_on(&self.runtime, self.timeout, run)
    }

    pub fn execute(&mut self, sql: &str, values: &[Value]) -> Result<()> {
        self.query(sql, values).map(drop)
    }

    pub fn rows<T>(
        &mut self,
        sql: &str,
        values: &[Value],
        read: impl Fn(&mut Row) -> T,
    ) -> Result<Vec<T>> {
        let mut results = Vec::new();
        for mut row in self.query(sql, values)? {
            results.push(read(&mut row));
            if let Some(damage) = row.take_damage() {
                bail!(damage);
            }
        }
        Ok(results)
    }

    pub fn integer(&mut self, sql: &str, values: &[Value]) -> Result<Option<i64>> {
        Ok(self.rows(sql, values, Row::optional)?.into_iter().next().flatten())
    }

    pub fn now(&mut self) -> Result<Time> {
        let now = self.integer(&format!("SELECT {}", self.dialect.now()), &[])?;
        now.map(Time).context("the database did not tell the time")
    }

    /// Runs a statement on `(ids)`, which stands for the list. No ids means no rows.
    pub fn rows_by_id<'a, T>(
        &mut self,
        sql: &str,
        ids: &[impl Into<Value<'a>> + Copy],
        read: impl Fn(&mut Row) -> T,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        for ids in ids.chunks(512) {
            // Padded with repeats, so that a few prepared statements serve every length.
            let padded = ids.iter().cycle().take(ids.len().next_power_of_two());
            let padded: Vec<_> = padded.map(|&id| id.into()).collect();
            rows.extend(self.rows(&sql.replace("(ids)", &tuple(padded.len())), &padded, &read)?);
        }
        Ok(rows)
    }

    /// Inserts rows in as few statements as the servers' packet limits allow.
    pub fn insert<'a, const N: usize>(
        &mut self,
        table: &Table,
        rows: impl IntoIterator<Item = [Value<'a>; N]>,
    ) -> Result<()> {
        const MOST_ROWS: usize = 64;
        const MOST_BYTES: usize = 2 * PIECE;
        let Table { name, columns, merge } = *table;
        let merge = merge
            .map(|(key, changed, how)| self.dialect.on_conflict(name, key, changed, how))
            .unwrap_or_default();
        let rows: Vec<_> = rows.into_iter().collect();
        let mut rest = &rows[..];
        while !rest.is_empty() {
            let mut bytes = 0;
            let fitting = rest.iter().take(MOST_ROWS).take_while(|row| {
                bytes += row.iter().map(|value| value.size()).sum::<usize>();
                bytes <= MOST_BYTES
            });
            // A power of two, so that a few prepared statements serve every count.
            let batch = &rest[..1 << fitting.count().max(1).ilog2()];
            rest = &rest[batch.len()..];
            let tuples = vec![tuple(N); batch.len()].join(", ");
            self.execute(
                &format!("INSERT INTO {name} ({columns}) VALUES {tuples} {merge}"),
                batch.as_flattened(),
            )?;
        }
        Ok(())
    }

    /// Closing in good order also folds SQLite's write-ahead log back into its file.
    pub fn close(self) {
        let close = async { with_driver!(self.driver, driver => driver.close().await) };
        let _ = block_on(&self.runtime, self.timeout, close);
    }
}

/// Where [`Connection::insert`] puts rows.
#[derive(Clone, Copy)]
pub struct Table {
    pub name: &'static str,
    pub columns: &'static str,
    /// The key, the columns that change when it is already there, and how.
    pub merge: Option<(&'static str, &'static str, Merge)>,
}

pub fn tuple(length: usize) -> String {
    format!("({})", vec!["?"; length].join(", "))
}

fn block_on<T>(
    runtime: &Runtime,
    timeout: Duration,
    step: impl Future<Output = sqlx::Result<T>>,
) -> Result<T> {
    match runtime.block_on(async { tokio::time::timeout(timeout, step).await }) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(sqlx::Error::Database(error))) => Err(DatabaseError {
            code: error.code().unwrap_or_default().into(),
            message: error.message().into(),
        }
        .into()),
        Ok(Err(sqlx::Error::Io(error))) if error.kind() == ErrorKind::UnexpectedEof => {
            Err(anyhow!("the server closed the connection"))
        }
        Ok(Err(sqlx::Error::Io(error))) => Err(anyhow!("{error}")),
        Ok(Err(error)) => Err(anyhow!("{error}")),
        Err(_) => Err(anyhow!("no answer within {}", show(timeout))),
    }
}

fn prepare_file(path: &Path, if_missing: IfMissing) -> Result<()> {
    if if_missing == IfMissing::Create {
        // SQLite gives its side files the permissions of the main one.
        match File::options().write(true).create_new(true).mode(0o600).open(path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => bail!(error),
            _ => {}
        }
    }
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(NoQueue),
        Err(error) => bail!(error),
        // SQLite takes a device, or a file of one byte, for an empty database.
        Ok(found) if !found.is_file() || found.len() == 1 => bail!("file is not a database"),
        Ok(_) => Ok(()),
    }
}
