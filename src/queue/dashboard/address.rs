//! Where the dashboard listens. A database keeps its port and token, so that links outlive a restart.

use std::fs;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::token::{Token, digest};
use crate::gate::state_folder;
use crate::queue::store::Location;
use crate::report::{Level, Logger};
use crate::sys::{self, FileLock};

/// Above those that browsers block, and below those that outgoing connections draw from.
const PORTS: Range<u16> = 10_100..20_000;

pub struct Address {
    pub listener: TcpListener,
    pub token: Token,
    /// Held while on the usual port. It tells a second dashboard that no stranger is there.
    pub lock: Option<FileLock>,
}

impl Address {
    /// `listen` is `HOST:PORT`; without it, the database's usual port on loopback.
    pub fn take(location: &Location, listen: Option<&str>, logger: Logger) -> Result<Self> {
        let warn = |text: &str| logger.log_now(Level::Warning, text);
        let chosen = listen
            .map(|text| TcpListener::bind(text).with_context(|| format!("cannot listen on {text}")))
            .transpose()?;
        let remembered = folder(location).and_then(|folder| {
            let token = Token::load(folder.join("token"), warn)?;
            Ok((folder, token))
        });
        let (folder, token) = match remembered {
            Ok(remembered) => remembered,
            Err(error) => {
                warn(&format!("links will stop working when this dashboard does: {error}"));
                let listener = chosen.map_or_else(|| bind(0), Ok)?;
                return Ok(Self { listener, token: Token::temporary()?, lock: None });
            }
        };
        if let Some(listener) = chosen {
            return Ok(Self { listener, token, lock: None });
        }
        let lock = FileLock::take(&folder.join("lock"))?;
        let listener = if lock.is_some() {
            bind_usual_port(&folder.join("port"), &token, warn)?
        } else {
            warn("another dashboard has this queue's usual address, so this one's is temporary");
            bind(0)?
        };
        Ok(Self { listener, token, lock })
    }
}

fn bind_usual_port(file: &Path, token: &Token, warn: impl Fn(&str)) -> Result<TcpListener> {
    let usual = fs::read_to_string(file).ok().and_then(|text| text.trim().parse::<u16>().ok());
    if let Some(port) = usual {
        match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => {
                // Any link that was followed meanwhile gave the token to whoever is there.
                token.replace()?;
                warn(&format!("another program has port {port}, so the address and token are new"));
            }
            bound => return bound.with_context(|| format!("cannot listen on port {port}")),
        }
    }
    let listener =
        (0..20).find_map(|_| bind(fastrand::u16(PORTS)).ok()).map_or_else(|| bind(0), Ok)?;
    fs::write(file, format!("{}\n", listener.local_addr()?.port()))
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(listener)
}

fn bind(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).context("cannot listen on loopback")
}

fn folder(location: &Location) -> io::Result<PathBuf> {
    let folder = state_folder()?.join("dashboards").join(digest(&identity(location)?));
    sys::create_private_folder(&folder)?;
    Ok(folder)
}

/// What tells one database from another. Credentials and TLS settings do not.
fn identity(location: &Location) -> io::Result<String> {
    const PLACES: [&str; 5] = ["host", "hostaddr", "socket", "port", "dbname"];
    let (url, usual_port) = match location {
        Location::Sqlite(path) => return Ok(path.canonicalize()?.display().to_string()),
        Location::Postgres(url) => (url, 5432),
        Location::MySql(url) => (url, 3306),
    };
    let (host, port) = (url.host_str().unwrap_or_default(), url.port().unwrap_or(usual_port));
    let mut identity = format!("{host}:{port}{}", url.path());
    for (name, value) in url.query_pairs() {
        // The options may choose a schema.
        if PLACES.contains(&&*name) || name.starts_with("options") {
            identity += &format!(" {name}={value}");
        }
    }
    Ok(identity)
}
