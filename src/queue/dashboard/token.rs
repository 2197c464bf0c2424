//! The secret that every request has to bring.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::sys;

const LENGTH: usize = 32;

pub enum Token {
    /// Read for each request, so that a new token also shuts the old one out of running dashboards.
    Stored(PathBuf),
    /// For a user who has nowhere to store one.
    Temporary(String),
}

impl Token {
    /// Creates the file if need be.
    pub fn load(path: PathBuf, warn: impl Fn(&str)) -> io::Result<Self> {
        if let Err(refusal) = new_file_beside(&path)?.persist_noclobber(&path)
            && refusal.error.kind() != ErrorKind::AlreadyExists
        {
            return Err(refusal.error);
        }
        let is_private = path.metadata()?.permissions().mode() & 0o077 == 0;
        let warning = format!("{} was damaged or not private, so the token is new", path.display());
        let token = Self::Stored(path);
        if !is_private || token.current().is_none() {
            token.replace()?;
            warn(&warning);
        }
        Ok(token)
    }

    pub fn temporary() -> io::Result<Self> {
        random().map(Self::Temporary)
    }

    /// There is none if its file has been removed or damaged.
    pub fn current(&self) -> Option<String> {
        match self {
            Self::Stored(path) => {
                let token = fs::read_to_string(path).ok()?.trim().to_owned();
                let is_hex = token.bytes().all(|byte| byte.is_ascii_hexdigit());
                (is_hex && token.len() == LENGTH).then_some(token)
            }
            Self::Temporary(token) => Some(token.clone()),
        }
    }

    pub fn replace(&self) -> io::Result<()> {
        if let Self::Stored(path) = self {
            new_file_beside(path)?.persist(path)?;
        }
        Ok(())
    }
}

/// It holds a new token, and only its user can read it.
fn new_file_beside(path: &Path) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.with_file_name(""))?;
    writeln!(file, "{}", random()?)?;
    Ok(file)
}

pub fn random() -> io::Result<String> {
    Ok(format!("{:0LENGTH$x}", u128::from_ne_bytes(sys::random_bytes()?)))
}

/// As long as a token, and it says nothing of `text`.
pub fn digest(text: &str) -> String {
    Sha256::digest(text).iter().take(LENGTH / 2).map(|byte| format!("{byte:02x}")).collect()
}
