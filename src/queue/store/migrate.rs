//! Recognising our tables, and bringing them up to date by numbered migrations.
//!
//! A new queue runs them all. Never edit one that has been released. On SQLite and PostgreSQL they
//! run in one transaction. MySQL commits each statement, so there each must be safe to run again.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::connection::Connection;
use super::dialect::Dialect;
use super::errors::{NoQueue, code_of};
use super::value::{Row, values};
use super::{IfMissing, Location, search};

macro_rules! migration {
    ($number:literal) => {
        [
            include_str!(concat!("migrations/", $number, "-sqlite.sql")),
            include_str!(concat!("migrations/", $number, "-postgres.sql")),
            include_str!(concat!("migrations/", $number, "-mysql.sql")),
        ]
    };
}

/// Each has its SQL in the order of [`Dialect`].
const MIGRATIONS: [[&str; 3]; 3] = [migration!(1), migration!(2), migration!(3)];
const VERSION: i64 = MIGRATIONS.len() as i64;
const FIRST_WITH_SEARCH: i64 = 3;

/// For one statement, or for the wait while another program migrates.
const TIMEOUT: Duration = Duration::from_secs(3600);

/// Neither can be changed inside a transaction.
const SQLITE_SETUP: &str = "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL";

/// The SQL that makes a new queue, for someone else to run.
pub fn schema(location: &Location) -> String {
    let (dialect, before, after) = match location {
        Location::Sqlite(_) => (Dialect::Sqlite, format!("{SQLITE_SETUP};\nBEGIN;\n"), "COMMIT;\n"),
        Location::Postgres(_) => (Dialect::Postgres, "BEGIN;\n".into(), "COMMIT;\n"),
        Location::MySql(_) => (Dialect::MySql, String::new(), ""),
    };
    let tables = MIGRATIONS.map(|migration| migration[dialect as usize]).concat();
    format!(
        "{before}{tables}INSERT INTO retry_queue (version, last_id) VALUES ({VERSION}, 0);\n{after}"
    )
}

pub fn bring_up_to_date(
    db: &mut Connection,
    location: &Location,
    if_missing: IfMissing,
) -> Result<()> {
    let found = db.read(version)?;
    if found == VERSION {
        return Ok(());
    }
    if found == 0 && if_missing == IfMissing::Fail {
        bail!(NoQueue);
    }
    let usual_timeout = std::mem::replace(&mut db.timeout, TIMEOUT);
    if let Location::Sqlite(path) = location {
        if found == 0 {
            // The file was empty, but someone else may have created it.
            fs::set_permissions(path, Permissions::from_mode(0o600))?;
            db.script(SQLITE_SETUP)?;
        } else if db.integer("PRAGMA auto_vacuum", &[])? == Some(0) {
            // This rewrites the file. With no room for that, the queue works but never shrinks.
            let _ = db.patiently("PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
        }
    }
    migrate(db).with_context(|| match found {
        0 => "cannot create its tables (`retry-queue schema` prints the SQL, for a role that may)"
            .into(),
        _ => format!("cannot bring its tables to version {VERSION}"),
    })?;
    db.timeout = usual_timeout;
    Ok(())
}

pub fn refuse_later(version: i64) -> Result<()> {
    ensure!(
        (0..=VERSION).contains(&version),
        "its format is version {version}, and this retry-queue knows only up to {VERSION}; upgrade retry-queue"
    );
    Ok(())
}

fn migrate(db: &mut Connection) -> Result<()> {
    /// MySQL has no `ADD COLUMN IF NOT EXISTS`.
    const MYSQL_COLUMN_EXISTS: &str = "42S21";
    begin_alone(db)?;
    for done in version(db)?..VERSION {
        let script = MIGRATIONS[done as usize][db.dialect as usize];
        for statement in script.split_terminator(";\n") {
            match db.script(statement) {
                Err(error) if code_of(&error) == MYSQL_COLUMN_EXISTS => {}
                result => result?,
            }
        }
        if done + 1 == FIRST_WITH_SEARCH {
            search::add_all(db)?;
        }
        // Last, as the sign that all of the migration is there.
        match done {
            0 => db.script("INSERT INTO retry_queue (version, last_id) VALUES (1, 0)")?,
            _ => db.execute("UPDATE retry_queue SET version = ?", &values![done + 1])?,
        }
    }
    db.script("COMMIT")?;
    if db.dialect == Dialect::MySql {
        db.script("DO RELEASE_LOCK(CONCAT('retry_queue', CRC32(DATABASE())))")?;
    }
    Ok(())
}

/// Waits until no other program is migrating, and keeps them out.
fn begin_alone(db: &mut Connection) -> Result<()> {
    match db.dialect {
        Dialect::Sqlite => db.patiently(db.dialect.begin()),
        // New tables go beside the queue's others, wherever on the search path those are.
        Dialect::Postgres => db.script(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0; \
             SELECT pg_advisory_xact_lock(491328337529); \
             SELECT set_config('search_path', relnamespace::regnamespace::text, true) \
             FROM pg_class WHERE oid = to_regclass('retry_queue')",
        ),
        Dialect::MySql => {
            let lock = "SELECT GET_LOCK(CONCAT('retry_queue', CRC32(DATABASE())), 3000)";
            ensure!(db.integer(lock, &[])? == Some(1), "another program is still at it");
            Ok(())
        }
    }
}

/// Zero if there is no queue yet. It only reads, so what it refuses is left untouched.
fn version(db: &mut Connection) -> Result<i64> {
    let tables: Vec<String> = db.rows(db.dialect.tables(), &[], Row::get)?;
    if !tables.iter().any(|table| table == "retry_queue") {
        // A server's database may be shared, but a file has to be ours alone.
        let is_in_our_way = |table: &String| {
            let creates_it = |sql: &&str| sql.contains(&format!(" {table} ("));
            let is_ours =
                table.starts_with("retry_") && MIGRATIONS.iter().flatten().any(creates_it);
            is_ours || db.dialect == Dialect::Sqlite
        };
        ensure!(
            !tables.iter().any(is_in_our_way),
            "it holds another program's tables; choose a new file or database"
        );
        return Ok(0);
    }
    let version = db.integer("SELECT version FROM retry_queue", &[])?.unwrap_or(0);
    refuse_later(version)?;
    Ok(version)
}
