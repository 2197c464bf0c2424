//! The pipe through which a child's output is captured.

use std::os::windows::io::{AsHandle, BorrowedHandle};

use crate::policy::Findings;
use crate::supervisor::Captured;
use crate::supervisor::capture::Capture;
use crate::sys::PipeReader;

pub struct CapturePipe {
    pub capture: Capture,
    pipe: Option<PipeReader>,
}

impl CapturePipe {
    pub fn new(capture: Capture, pipe: PipeReader) -> Self {
        Self { capture, pipe: Some(pipe) }
    }

    pub fn waits_on(&self) -> Option<BorrowedHandle<'_>> {
        self.pipe.as_ref().filter(|_| self.capture.has_room()).map(AsHandle::as_handle)
    }

    pub fn unread(&self) -> usize {
        self.pipe.as_ref().and_then(|pipe| pipe.unread().ok()).unwrap_or(0)
    }

    /// Reads once if it can, and returns how much that was.
    pub fn pump(&mut self, buffer: &mut [u8]) -> usize {
        let is_ready =
            self.capture.has_room() && self.pipe.as_ref().is_some_and(PipeReader::is_ready);
        if is_ready { self.read(buffer) } else { 0 }
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        let Some(Ok(bytes)) = self.pipe.as_mut().map(|pipe| pipe.read(buffer)) else {
            self.pipe = None;
            return 0;
        };
        if !bytes.is_empty() {
            self.capture.show(bytes);
            self.capture.inspect(bytes, bytes);
            self.capture.count(bytes.len());
        }
        self.pipe.take_if(|_| self.capture.is_undeliverable());
        bytes.len()
    }

    /// Takes in what the ended child left in the pipe, but does not wait for a daemon's output.
    pub fn drain(&mut self, buffer: &mut [u8]) {
        let mut left = self.unread();
        while left > 0
            && let count @ 1.. = self.read(buffer)
        {
            left = left.saturating_sub(count);
        }
        self.pipe.take_if(|pipe| pipe.unread().is_err());
    }

    pub fn finish(self, captured: &mut Captured) -> Findings {
        self.capture.finish(self.pipe, captured)
    }
}
