//! Writing to an output of our own without waiting for its reader.

use std::io::{self, ErrorKind, Write};
use std::os::windows::io::{AsHandle, BorrowedHandle};
use std::time::Duration;

use super::console::ConsoleWriter;
use super::worker::Worker;
use super::{Descriptor, Kind};

const LONGEST_WRITE: usize = 256 << 10;
/// A write that ends within this keeps its order with those to our other outputs.
const PATIENCE: Duration = Duration::from_millis(50);

pub struct Writer {
    descriptor: Descriptor,
    /// A file needs none, since it has no reader to wait for.
    worker: Option<Worker<Vec<u8>, io::Result<usize>>>,
}

impl Writer {
    pub fn inherited(descriptor: Descriptor, kind: Kind) -> Self {
        let mut output = blocking(descriptor);
        let write = move |bytes: Vec<u8>| output.write_all(&bytes).map(|()| bytes.len());
        let worker = match kind {
            Kind::Pipe | Kind::Terminal => Worker::new(write).ok(),
            _ => None,
        };
        Self { descriptor, worker }
    }

    /// It may be short. After `WouldBlock` the write goes on, so the next call must be for the same
    /// bytes.
    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        let Some(worker) = &self.worker else { return self.descriptor.file().write(bytes) };
        let piece = || bytes[..bytes.len().min(LONGEST_WRITE)].to_vec();
        worker.poll(piece, PATIENCE).unwrap_or(Err(ErrorKind::WouldBlock.into()))
    }

    /// Signalled when a write can get further. `None` if it always can.
    pub fn waits_on(&self) -> Option<BorrowedHandle<'_>> {
        self.worker.as_ref().map(AsHandle::as_handle)
    }
}

pub(super) fn blocking(descriptor: Descriptor) -> Box<dyn Write + Send> {
    match ConsoleWriter::of(descriptor) {
        Some(console) => Box::new(console),
        None => Box::new(descriptor.file()),
    }
}
