//! Moving bytes between a spool and a descriptor, inside the kernel where that works.

use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd};

use crate::streams::{CHUNK, Part, RESERVED, Slice, Spool};
use crate::sys::{self, Writer};

/// What a pipe is widened to once it has carried more than `BUSY`. Its two ends then take turns far
/// less often.
pub const WIDE: usize = 1 << 20;
pub const BUSY: u64 = 64 << 10;

/// Adds up to `most` bytes from a readable pipe or socket. Returns how many; zero means the end.
pub fn pull(
    spool: &mut Spool,
    source: BorrowedFd,
    most: usize,
    buffer: &mut Vec<u8>,
) -> io::Result<usize> {
    let moved = spool.append_to_file(|file, offset, room| {
        sys::pipe_to_file(source, file, offset, room.min(most as u64) as usize, buffer)
    });
    if moved.is_none() {
        sys::read_some(source, buffer, most.min(CHUNK))?;
    }
    spool.push(buffer);
    Ok(moved.unwrap_or(0) + buffer.len())
}

/// Writes some of the range, and returns how much.
pub fn write_range(spool: &Spool, range: Range<u64>, writer: &Writer) -> io::Result<u64> {
    let count = match spool.part(range) {
        Part::Memory(bytes) => writer.write(bytes)?,
        Part::File { file, offset, length } => writer.write_from(file, offset, length)?,
    };
    Ok(count as u64)
}

/// Writes some of a slice, and leaves the rest in it.
pub fn write_some(slice: &mut Slice, writer: &Writer) -> io::Result<u64> {
    slice.consume(|spool, range| {
        if range.start == 0 && range.end > WIDE as u64 {
            sys::resize_pipe(writer.as_fd(), WIDE);
        }
        let count = write_range(spool, range.clone(), writer)?;
        let next = range.start + count;
        if next / RESERVED > range.start / RESERVED {
            sys::reserve_output(writer.as_fd(), RESERVED.min(range.end - next));
        }
        Ok(count)
    })
}
