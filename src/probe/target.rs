//! What to wait for, as the user writes it.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use url::{Position, Url};

use super::connect::Address;
use super::database::Database;
use super::http;
use crate::sys;

const FORMS: &str = "write HOST:PORT, unix:PATH, file:PATH, or a URL that starts with tcp://, \
                     http://, https://, postgres://, mysql:// or redis://";

/// It is displayed without the parts of a URL that may be secret.
#[derive(Clone, PartialEq)]
pub enum Target {
    Port(Address),
    Socket(PathBuf),
    File(PathBuf),
    Http(Url),
    Database(Database, Address),
}

impl Target {
    pub fn parse(text: &OsStr) -> Result<Self> {
        let text = text.to_str().context("a --wait-for target must be valid UTF-8")?;
        Self::from_text(text)
            .with_context(|| format!("cannot use '{}' for --wait-for", harmless_part(text)))
    }

    fn from_text(text: &str) -> Result<Self> {
        ensure!(!text.is_empty(), "the target is empty; {FORMS}");
        if let Some(path) = text.strip_prefix("file:") {
            return local_path(path).map(Self::File);
        }
        if let Some(path) = text.strip_prefix("unix:") {
            let path = local_path(path)?;
            sys::check_socket_path(&path)?;
            return Ok(Self::Socket(path));
        }
        match text.split_once("://") {
            Some((scheme, _)) => Self::from_url(&scheme.to_ascii_lowercase(), text),
            None if text.starts_with(['/', '.']) => bail!("put file: or unix: before a path"),
            None => {
                let has_brackets = text.starts_with('[');
                ensure!(
                    has_brackets || !text.contains("::"),
                    "put an IPv6 address in brackets, as in [::1]:5432"
                );
                Self::from_url("tcp", &format!("tcp://{text}"))
            }
        }
    }

    fn from_url(scheme: &str, text: &str) -> Result<Self> {
        let url = Url::parse(text).map_err(|error| match text.contains('@') {
            true => anyhow!("{error}; in a password, write / ? # @ as %2F %3F %23 %40"),
            false => anyhow!("{error}; {FORMS}"),
        })?;
        match scheme {
            "http" | "https" => {
                // The URL parser would take the path of `http:///health` for the host.
                ensure!(!text[scheme.len()..].starts_with(":///"), "the host is missing");
                ensure!(url.port() != Some(0), "the port must be from 1 to 65535");
                Ok(Self::Http(url))
            }
            "tcp" => {
                ensure!(
                    url[Position::BeforeUsername..Position::BeforeHost].is_empty()
                        && matches!(&url[Position::BeforePath..], "" | "/"),
                    "a port takes only HOST:PORT; to ask for a page, start with http://"
                );
                let port = url.port().with_context(|| format!("the port is missing; {FORMS}"))?;
                Address::of(&url, port).map(Self::Port)
            }
            _ => {
                let database = Database::of_scheme(scheme)
                    .with_context(|| format!("cannot wait for this kind of URL; {FORMS}"))?;
                // Part of the password would be taken for the host, and be shown and looked up.
                ensure!(
                    !url[Position::BeforePath..].contains('@'),
                    "there is an @ after the host; in a password, write / ? # @ as %2F %3F %23 %40"
                );
                ensure!(
                    !url.query_pairs()
                        .any(|(name, _)| ["host", "port", "socket"].contains(&&*name)),
                    "give the server as {database}://HOST:PORT, or its socket as unix:PATH"
                );
                let port = url.port().unwrap_or(database.default_port());
                Ok(Self::Database(database, Address::of(&url, port)?))
            }
        }
    }

    /// The error says why it is not ready.
    pub(super) fn probe(&self) -> Result<()> {
        match self {
            Self::Port(address) => address.connect().map(drop),
            Self::Socket(path) => Ok(sys::connect_socket(path)?),
            Self::File(path) => Ok(fs::metadata(path).map(drop)?),
            Self::Http(url) => http::probe(url),
            Self::Database(database, address) => database.probe(address.connect()?),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Port(address) => write!(f, "{address}"),
            Self::Socket(path) => write!(f, "unix:{}", path.display()),
            Self::File(path) => write!(f, "file:{}", path.display()),
            Self::Http(url) => {
                write!(f, "{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
            }
            Self::Database(database, address) => write!(f, "{database}://{address}"),
        }
    }
}

/// Takes `file:///run/ready` as well as `file:/run/ready`.
fn local_path(text: &str) -> Result<PathBuf> {
    let path = text.strip_prefix("//").unwrap_or(text);
    ensure!(!path.is_empty(), "the path is missing");
    Ok(path.into())
}

/// In a target that did not parse, a password could be anywhere after the scheme.
fn harmless_part(text: &str) -> String {
    let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || ".-_:/[]".contains(c));
    match text.split_once("://") {
        _ if is_plain(text) => text.into(),
        Some((scheme, _)) if is_plain(scheme) => format!("{scheme}://..."),
        _ => "...".into(),
    }
}
