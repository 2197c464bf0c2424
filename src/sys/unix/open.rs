//! What another process has open.

use std::os::fd::RawFd;

use rustix::fs::FileType;

use super::{Pid, descriptors};

/// A device and an inode, or a handle of the kernel's.
pub type Identity = (u64, u64);

/// What a descriptor leads to. Two are equal if one could be a copy of the other.
#[derive(Clone, Copy)]
pub struct Open {
    pub kind: FileType,
    pub identity: Identity,
    /// For a pipe, the identity of its other end. Linux gives both ends the same.
    pub other_end: Identity,
    pub is_readable: bool,
    pub is_writable: bool,
}

impl PartialEq for Open {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.identity) == (other.kind, other.identity)
    }
}

impl Open {
    pub fn at(pid: Pid, number: RawFd) -> Option<Self> {
        descriptors::open_at(pid, number).ok()
    }

    pub fn has_peer(&self) -> bool {
        matches!(self.kind, FileType::Fifo | FileType::Socket)
    }

    pub fn is_joined_to(&self, pipe: Self) -> bool {
        self.kind == FileType::Fifo && self.identity == pipe.other_end
    }
}
