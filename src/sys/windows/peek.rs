//! Looking at what an inherited pipe holds, without taking it from its next reader.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle};
use std::ptr;
use std::time::Duration;

use windows_sys::Win32::System::Pipes::PeekNamedPipe;

use super::check;
use super::worker::Worker;

/// The most that is looked at in one step.
const WINDOW: usize = 256 << 10;

/// Its handle is signalled when [`Self::peek`] is worth calling again.
pub struct Peeker {
    pipe: File,
    worker: Worker<(), io::Result<Vec<u8>>>,
}

impl Peeker {
    pub fn new(pipe: &File) -> io::Result<Self> {
        let watched = pipe.try_clone()?;
        Ok(Self {
            pipe: pipe.try_clone()?,
            worker: Worker::new(move |()| wait_and_peek(&watched))?,
        })
    }

    /// The first bytes in the pipe, once there are any. No bytes means the end.
    pub fn peek(&self) -> Option<io::Result<Vec<u8>>> {
        self.worker.poll(|| (), Duration::ZERO)
    }

    /// Takes bytes that [`Self::peek`] has just shown, unless another reader got there first.
    pub fn discard(&self, count: usize) -> io::Result<()> {
        let mut bytes = vec![0; count.min(unread(self.pipe.as_handle()).unwrap_or(0))];
        (&self.pipe).read_exact(&mut bytes)
    }
}

impl AsHandle for Peeker {
    fn as_handle(&self) -> BorrowedHandle<'_> {
        self.worker.as_handle()
    }
}

fn wait_and_peek(mut pipe: &File) -> io::Result<Vec<u8>> {
    loop {
        match unread(pipe.as_handle()) {
            // A read of nothing returns once there is something, and takes none of it.
            Ok(0) => _ = pipe.read(&mut []),
            Ok(count) => {
                let mut bytes = vec![0; count.min(WINDOW)];
                let (copied, _) = peek(pipe.as_handle(), &mut bytes)?;
                bytes.truncate(copied);
                if copied > 0 {
                    return Ok(bytes);
                }
            }
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(Vec::new()),
            Err(error) => return Err(error),
        }
    }
}

/// How many bytes wait in a pipe. It fails with `BrokenPipe` at the end.
///
/// Unless the pipe was opened for overlapped reads, this waits for any read that is under way.
pub(super) fn unread(pipe: BorrowedHandle) -> io::Result<usize> {
    peek(pipe, &mut []).map(|(_, all)| all)
}

/// Returns how many bytes it has copied, and how many there are.
fn peek(pipe: BorrowedHandle, bytes: &mut [u8]) -> io::Result<(usize, usize)> {
    let (mut copied, mut all) = (0, 0);
    // SAFETY: the call writes to the two counts, and to `bytes` within its length.
    check(unsafe {
        PeekNamedPipe(
            pipe.as_raw_handle(),
            bytes.as_mut_ptr().cast(),
            bytes.len() as u32,
            &mut copied,
            &mut all,
            ptr::null_mut(),
        )
    })?;
    Ok((copied as usize, all as usize))
}
