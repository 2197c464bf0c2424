//! Sockets that have a path.

use std::io;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::Path;

/// Fails for a path that no socket can have, such as one that is too long.
pub fn check_socket_path(path: &Path) -> io::Result<()> {
    SocketAddr::from_pathname(path).map(drop).map_err(|_| {
        io::Error::other("a socket's path is limited to about 100 bytes; give a relative one")
    })
}

/// Connects, and hangs up.
pub fn connect_socket(path: &Path) -> io::Result<()> {
    UnixStream::connect(path).map(drop)
}
