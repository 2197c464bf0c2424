//! Writing without ever blocking, even to a descriptor that other processes share.
//!
//! Setting `O_NONBLOCK` on an inherited descriptor would change it for its other holders too.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::net::{SendFlags, send};

use super::{Interest, Kind, Peeked, platform};

/// Every write may be short, or fail with `WouldBlock`.
pub enum Writer {
    /// Our own non-blocking opening of a pipe or terminal.
    Private(OwnedFd),
    /// A file or device, which has no reader to wait for.
    Plain(BorrowedFd<'static>),
    Socket(BorrowedFd<'static>),
    /// Where there is no other way not to block: ask first, then write little.
    Cautious(BorrowedFd<'static>),
}

impl Writer {
    pub fn inherited(descriptor: BorrowedFd<'static>, kind: Kind) -> Self {
        match kind {
            Kind::Socket if platform::CAN_SEND_WITHOUT_WAITING => Self::Socket(descriptor),
            Kind::Socket => Self::Cautious(descriptor),
            Kind::Pipe | Kind::Terminal => platform::reopen_nonblocking(descriptor)
                .map_or(Self::Cautious(descriptor), Self::Private),
            _ => Self::Plain(descriptor),
        }
    }

    /// Takes the write end of a pipe that nobody else holds.
    pub fn own_pipe(pipe: OwnedFd) -> io::Result<Self> {
        fcntl_setfl(&pipe, OFlags::NONBLOCK)?;
        Ok(Self::Private(pipe))
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        let written = match self {
            Self::Private(_) | Self::Plain(_) => rustix::io::write(self, bytes),
            Self::Socket(socket) => send(socket, bytes, SendFlags::DONTWAIT),
            Self::Cautious(shared) if Interest::Write.is_met(*shared) => {
                rustix::io::write(shared, &bytes[..bytes.len().min(platform::sure_room(*shared))])
            }
            Self::Cautious(_) => Err(rustix::io::Errno::AGAIN),
        };
        Ok(written?)
    }

    /// Writes what waits in a pipe without copying it, and leaves it there too. Returns how much:
    /// nothing unless this is a pipe with room, on a system that can.
    pub fn tee_from(&self, pipe: BorrowedFd) -> usize {
        match platform::peek_pipe(pipe, 0, self) {
            Ok(Peeked::Copied(count)) => count,
            _ => 0,
        }
    }

    /// Writes up to `most` bytes of a file, inside the kernel where the destination allows it.
    pub fn write_from(&self, file: &File, offset: u64, most: usize) -> io::Result<usize> {
        let by_hand = match self {
            Self::Private(own) => match platform::send_file(file, offset, most, own.as_fd()) {
                Some(sent) => return sent,
                None => 64 << 10,
            },
            // Only `write` moves a file's position safely when other processes share it.
            Self::Plain(_) => 256 << 10,
            Self::Socket(_) => 64 << 10,
            Self::Cautious(shared) => platform::sure_room(*shared),
        };
        let mut bytes = vec![0; most.min(by_hand)];
        file.read_exact_at(&mut bytes, offset)?;
        self.write(&bytes)
    }
}

impl AsFd for Writer {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Self::Private(own) => own.as_fd(),
            Self::Plain(shared) | Self::Socket(shared) | Self::Cautious(shared) => *shared,
        }
    }
}
