//! Pipes to and from a child. Our end is overlapped, so it needs no thread. The child's is ordinary.

use std::cell::UnsafeCell;
use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::{self, NonNull};
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, GENERIC_READ, GENERIC_WRITE, HANDLE};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, FILE_READ_ATTRIBUTES,
    FILE_WRITE_ATTRIBUTES, PIPE_ACCESS_INBOUND, PIPE_ACCESS_OUTBOUND, ReadFile, WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS};
use windows_sys::core::BOOL;

use super::event::Event;
use super::peek::unread;
use super::worker::Worker;
use super::{check, own, random_bytes, wide};

/// How far a child's output may get ahead of us. Only what is used of it takes memory.
const OUTPUT_BUFFER: u32 = 1 << 20;

/// Our end of a child's output. Its handle is signalled when there may be something to read.
pub struct PipeReader(Pipe);

impl PipeReader {
    /// Returns the child's end too.
    pub fn new() -> io::Result<(Self, File)> {
        let (pipe, theirs) =
            Pipe::new(PIPE_ACCESS_INBOUND, OUTPUT_BUFFER, GENERIC_WRITE | FILE_READ_ATTRIBUTES)?;
        let mut reader = Self(pipe);
        reader.await_bytes();
        Ok((reader, theirs))
    }

    /// A read of nothing ends once there is something, and takes none of it.
    fn await_bytes(&mut self) {
        let nowhere = NonNull::dangling().as_ptr();
        // SAFETY: it reads no bytes. An error shows again at the next read.
        let _ = unsafe {
            self.0.start(|pipe, state| ReadFile(pipe, nowhere, 0, ptr::null_mut(), state))
        };
    }

    pub fn is_ready(&self) -> bool {
        self.0.is_idle.is_set()
    }

    /// It fails at the end.
    pub fn unread(&self) -> io::Result<usize> {
        unread(self.0.handle.as_handle())
    }

    /// Reads what is there, which may be nothing. It fails at the end.
    pub fn read<'a>(&mut self, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
        let mut count = self.unread()?.min(buffer.len());
        if count == 0 && !self.is_ready() {
            return Ok(&[]);
        }
        let _ = self.0.finish();
        if count > 0 {
            let (start, size) = (buffer.as_mut_ptr(), count as u32);
            // SAFETY: the buffer has this size, and the read is finished before it is used.
            unsafe {
                self.0.start(|pipe, state| ReadFile(pipe, start, size, ptr::null_mut(), state))
            }?;
            count = self.0.finish()?;
        }
        self.await_bytes();
        Ok(&buffer[..count])
    }

    pub(super) fn into_handle(self) -> io::Result<OwnedHandle> {
        self.0.handle.try_clone()
    }
}

impl AsHandle for PipeReader {
    fn as_handle(&self) -> BorrowedHandle<'_> {
        self.0.is_idle.as_handle()
    }
}

/// Our end of a child's input. The pipe has no buffer, so a write lasts until the child has read all
/// of it. Its handle is signalled when none is under way.
pub struct PipeWriter {
    // Before `bytes`, so that a write has been cancelled by the time that they are dropped.
    pipe: Pipe,
    bytes: Vec<u8>,
    /// Only this end can tell how much is unread.
    theirs: File,
}

impl PipeWriter {
    /// Returns the child's end too.
    pub fn new() -> io::Result<(Self, File)> {
        let (pipe, theirs) =
            Pipe::new(PIPE_ACCESS_OUTBOUND, 0, GENERIC_READ | FILE_WRITE_ATTRIBUTES)?;
        Ok((Self { pipe, bytes: Vec::new(), theirs: theirs.try_clone()? }, theirs))
    }

    /// Call it when no write is under way.
    pub fn start(&mut self, bytes: Vec<u8>) -> io::Result<()> {
        self.pipe.finish()?;
        self.bytes = bytes;
        let (start, size) = (self.bytes.as_ptr(), self.bytes.len() as u32);
        // SAFETY: the bytes are kept as they are until the write is finished.
        unsafe {
            self.pipe.start(|pipe, state| WriteFile(pipe, start, size, ptr::null_mut(), state))
        }
    }

    /// The bytes of the last write, once the child has read them all.
    pub fn take_written(&mut self) -> Option<Vec<u8>> {
        if !self.pipe.is_idle.is_set() {
            return None;
        }
        let _ = self.pipe.finish();
        Some(std::mem::take(&mut self.bytes))
    }

    /// Returns what the child has read of the last write.
    pub fn close(mut self) -> io::Result<Vec<u8>> {
        if let Some(bytes) = self.take_written() {
            return Ok(bytes);
        }
        // If a daemon has just read the rest and waits for more, this look waits with it.
        let look = Worker::new(|theirs: File| unread(theirs.as_handle()).unwrap_or(0))?;
        let theirs = self.theirs.try_clone()?;
        let left = look.poll(|| theirs, Duration::from_secs(1)).unwrap_or(0);
        Ok(self.bytes[..self.bytes.len().saturating_sub(left)].to_vec())
    }
}

impl AsHandle for PipeWriter {
    fn as_handle(&self) -> BorrowedHandle<'_> {
        self.pipe.is_idle.as_handle()
    }
}

/// Our end, with at most one read or write under way.
struct Pipe {
    handle: OwnedHandle,
    is_idle: Event,
    /// The system writes to it while an operation is under way, so it must not move.
    state: Box<UnsafeCell<OVERLAPPED>>,
    is_started: bool,
}

impl Pipe {
    /// Only a pipe with a name can be overlapped.
    fn new(direction: u32, buffer: u32, their_access: u32) -> io::Result<(Self, File)> {
        let name = format!(r"\\.\pipe\retry-{:032x}", u128::from_ne_bytes(random_bytes()?));
        let (flags, text) =
            (direction | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE, wide(&name));
        let mode = PIPE_REJECT_REMOTE_CLIENTS;
        // SAFETY: the name ends with a NUL, and the handle is new.
        let handle = unsafe {
            own(CreateNamedPipeW(text.as_ptr(), flags, mode, 1, buffer, buffer, 0, ptr::null()))
        }?;
        let theirs = File::options().access_mode(their_access).open(name)?;
        let is_idle = Event::new(true)?;
        Ok((Self { handle, is_idle, state: Box::default(), is_started: false }, theirs))
    }

    /// # Safety
    /// No operation is under way, and this one's buffer stays valid until [`Self::finish`] or the drop.
    unsafe fn start(
        &mut self,
        operation: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL,
    ) -> io::Result<()> {
        let event = self.is_idle.as_handle().as_raw_handle();
        *self.state.get_mut() = OVERLAPPED { hEvent: event, ..OVERLAPPED::default() };
        match check(operation(self.handle.as_raw_handle(), self.state.get())) {
            Err(error) if error.raw_os_error() != Some(ERROR_IO_PENDING as i32) => {
                // Starting has reset the event, and a failure at once does not set it.
                self.is_idle.set();
                Err(error)
            }
            _ => {
                self.is_started = true;
                Ok(())
            }
        }
    }

    /// Waits for the operation under way, if any, and returns how many bytes it has moved.
    fn finish(&mut self) -> io::Result<usize> {
        let mut count = 0;
        if std::mem::take(&mut self.is_started) {
            // SAFETY: the state is that of an operation that was started on this handle.
            check(unsafe {
                GetOverlappedResult(self.handle.as_raw_handle(), self.state.get(), &mut count, 1)
            })?;
        }
        Ok(count as usize)
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        // SAFETY: the call only compares the address with those of the operations under way.
        unsafe { CancelIoEx(self.handle.as_raw_handle(), self.state.get()) };
        let _ = self.finish();
    }
}
