//! Waiting until an event is set or a process has ended.

use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle};
use std::time::Instant;
use std::{io, ptr, thread};

use windows_sys::Win32::Foundation::{WAIT_FAILED, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{
    CreateEventW, INFINITE, ResetEvent, SetEvent, WaitForMultipleObjects,
};

use super::own;

/// The most handles that one call can wait for.
const MOST_HANDLES: usize = 64;

/// It stays set until it is reset.
pub struct Event(OwnedHandle);

impl Event {
    pub fn new(is_set: bool) -> io::Result<Self> {
        // SAFETY: the call takes no memory of ours, and the handle is new.
        unsafe { own(CreateEventW(ptr::null(), 1, is_set.into(), ptr::null())) }.map(Self)
    }

    pub fn set(&self) {
        // SAFETY: the handle is an open event.
        unsafe { SetEvent(self.0.as_raw_handle()) };
    }

    pub fn reset(&self) {
        // SAFETY: the handle is an open event.
        unsafe { ResetEvent(self.0.as_raw_handle()) };
    }

    pub fn is_set(&self) -> bool {
        self.is_set_by(Instant::now())
    }

    pub fn is_set_by(&self, deadline: Instant) -> bool {
        wait_for_any(&[self.as_handle()], Some(deadline)).unwrap_or(false)
    }
}

impl AsHandle for Event {
    fn as_handle(&self) -> BorrowedHandle<'_> {
        self.0.as_handle()
    }
}

/// Returns whether any of them was signalled in time.
pub fn wait_for_any(handles: &[BorrowedHandle], deadline: Option<Instant>) -> io::Result<bool> {
    if handles.len() <= MOST_HANDLES {
        return wait_for_few(handles, deadline);
    }
    // Each further group gets a thread, and the first to wake ends every wait.
    let over = Event::new(false)?;
    let wait = |group: &[BorrowedHandle]| {
        let result = wait_for_any(&[group, &[over.as_handle()]].concat(), deadline);
        over.set();
        result
    };
    let (first, rest) = handles.split_at(MOST_HANDLES - 1);
    thread::scope(|scope| {
        let others = thread::Builder::new().spawn_scoped(scope, || wait(rest))?;
        let result = wait(first);
        others.join().unwrap_or(Ok(false)).and(result)
    })
}

fn wait_for_few(handles: &[BorrowedHandle], deadline: Option<Instant>) -> io::Result<bool> {
    let millis = deadline.map_or(INFINITE, |deadline| {
        let left = deadline.saturating_duration_since(Instant::now());
        left.as_micros().div_ceil(1000).min((INFINITE - 1).into()) as u32
    });
    // SAFETY: a `BorrowedHandle` is laid out as a raw handle, and these are open.
    match unsafe {
        WaitForMultipleObjects(handles.len() as u32, handles.as_ptr().cast(), 0, millis)
    } {
        WAIT_FAILED => Err(io::Error::last_os_error()),
        WAIT_TIMEOUT => Ok(false),
        _ => Ok(true),
    }
}
