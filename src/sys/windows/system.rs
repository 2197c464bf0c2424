//! What the machine itself is asked for.

use std::io;
use std::path::Path;

pub use std::env::home_dir as home_folder;

pub fn random_bytes<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(bytes)
}

/// They need no preparing here.
pub fn prepare_host_lookups() {}

pub fn check_socket_path(_: &Path) -> io::Result<()> {
    Err(io::Error::other(
        "on Windows there is no probe for unix:; wait for a port, or for file:PATH",
    ))
}

pub use check_socket_path as connect_socket;
