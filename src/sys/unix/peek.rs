//! Showing input to a child without taking it from its next reader.

use std::io::{self, ErrorKind};
use std::os::fd::BorrowedFd;

use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

use super::{Interest, Kind, Writer, platform, read_some};

/// The most that is looked at in one step where the kernel cannot copy for us.
const WINDOW: usize = 64 << 10;

/// A pipe or socket whose bytes stay in it until they are taken.
pub struct Peeker {
    source: BorrowedFd<'static>,
    method: Method,
}

enum Method {
    Tee,
    Socket,
    /// The system cannot peek at a pipe, so these bytes have really been read.
    ReadAhead(Vec<u8>),
}

pub enum Peeked {
    Copied(usize),
    /// The source has nothing new for now.
    Nothing,
    End,
}

impl Peeker {
    pub fn new(source: BorrowedFd<'static>, kind: Kind) -> Self {
        Self { source, method: if kind == Kind::Socket { Method::Socket } else { Method::Tee } }
    }

    pub fn source(&self) -> BorrowedFd<'static> {
        self.source
    }

    /// Bytes that come before whatever the source still has.
    pub fn read_ahead(&mut self) -> Option<&mut Vec<u8>> {
        match &mut self.method {
            Method::ReadAhead(bytes) => Some(bytes),
            Method::Tee | Method::Socket => None,
        }
    }

    /// Copies what comes after the first `skip` bytes. Fails with `WouldBlock` if `pipe` is full.
    pub fn copy(&mut self, skip: usize, pipe: &Writer) -> io::Result<Peeked> {
        let write_new = |bytes: &[u8]| match bytes.get(skip..) {
            _ if bytes.is_empty() => Ok(Peeked::End),
            None | Some([]) => Ok(Peeked::Nothing),
            Some(new) => pipe.write(new).map(Peeked::Copied),
        };
        match &mut self.method {
            Method::Tee => match platform::peek_pipe(self.source, skip, pipe) {
                Err(error) if error.kind() == ErrorKind::Unsupported => {
                    self.method = Method::ReadAhead(Vec::new());
                    self.copy(skip, pipe)
                }
                peeked => peeked,
            },
            Method::Socket => {
                let mut bytes = vec![0; skip + WINDOW];
                match recv(self.source, &mut bytes, RecvFlags::PEEK | RecvFlags::DONTWAIT) {
                    Ok((count, _)) => write_new(&bytes[..count]),
                    Err(Errno::NOTCONN) => Ok(Peeked::End),
                    Err(Errno::AGAIN) => Ok(Peeked::Nothing),
                    Err(error) => Err(error.into()),
                }
            }
            Method::ReadAhead(bytes) => {
                if bytes.len() <= skip {
                    if !Interest::Read.is_met(self.source) {
                        return Ok(Peeked::Nothing);
                    }
                    bytes.extend(read_some(self.source, &mut Vec::new(), WINDOW)?);
                }
                write_new(bytes)
            }
        }
    }
}
