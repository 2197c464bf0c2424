//! Bytes kept for later: the first in memory, the rest in an unlinked file.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::rc::Rc;

use bytesize::ByteSize;

use super::CHUNK;
use crate::sys;

const IN_MEMORY: usize = 1 << 20;
/// A file that has grown this large gets as much again set aside at a time.
pub const RESERVED: u64 = 16 << 20;
const LONGEST_PART: u64 = 4 << 20;
const DEFAULT_LIMIT: u64 = 4 << 30;

/// It never refuses or loses a byte. Once it reports an overflow, what it is given stays in
/// memory, and its owner has to stop adding.
pub struct Spool {
    head: Vec<u8>,
    file: Option<File>,
    filed: u64,
    excess: Vec<u8>,
    /// `None` until the default has been fitted to the free space.
    limit: Option<u64>,
    overflow: Option<String>,
}

impl Spool {
    pub fn new(limit: Option<u64>) -> Self {
        Self { head: Vec::new(), file: None, filed: 0, excess: Vec::new(), limit, overflow: None }
    }

    pub fn size(&self) -> u64 {
        self.head.len() as u64 + self.filed + self.excess.len() as u64
    }

    /// Why it can take no more.
    pub fn overflow(&self) -> Option<&str> {
        self.overflow.as_deref()
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if self.overflow.is_none() {
            self.overflow = self.store(bytes).err();
        }
        if self.overflow.is_some() {
            self.excess.extend_from_slice(bytes);
        }
    }

    fn store(&mut self, bytes: &[u8]) -> Result<(), String> {
        let unwritable =
            |error| format!("cannot be kept in {}: {error}", tempfile::env::temp_dir().display());
        let fits_in_memory = self.head.len() + bytes.len() <= IN_MEMORY;
        if self.file.is_none() && !fits_in_memory && bytes.len() as u64 <= self.room() {
            let file = tempfile::tempfile().map_err(unwritable)?;
            let half_free = sys::free_space(&file).map(|free| free / 2);
            self.limit = self.limit.or(half_free.filter(|&half| half < DEFAULT_LIMIT));
            self.file = Some(file);
        }
        if bytes.len() as u64 > self.room() {
            let limit = ByteSize(self.limit.unwrap_or(DEFAULT_LIMIT));
            return Err(format!("passed the --spool-limit of {limit}"));
        }
        match &self.file {
            None => self.head.extend_from_slice(bytes),
            Some(file) => {
                sys::write_at(file, bytes, self.filed).map_err(unwritable)?;
                self.filed += bytes.len() as u64;
            }
        }
        Ok(())
    }

    fn room(&self) -> u64 {
        self.limit.unwrap_or(DEFAULT_LIMIT).saturating_sub(self.size())
    }

    /// Lets `append` write straight to the file, at an offset and up to a size, and say how much it
    /// wrote. `None` if there is no file with room, or if `append` says so.
    pub fn append_to_file(
        &mut self,
        append: impl FnOnce(&File, u64, u64) -> Option<usize>,
    ) -> Option<usize> {
        let file = self.file.as_ref().filter(|_| self.room() > 0 && self.overflow.is_none())?;
        let (before, count) = (self.filed, append(file, self.filed, self.room())?);
        self.filed += count as u64;
        if self.filed / RESERVED > before / RESERVED {
            sys::reserve(file, self.filed, RESERVED.min(self.room()));
        }
        Some(count)
    }

    /// Some of the range, from its start.
    pub fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        match self.part(range) {
            Part::Memory(bytes) => Ok(bytes.into()),
            Part::File { file, offset, length } => {
                let mut bytes = vec![0; length.min(CHUNK)];
                sys::read_at(file, &mut bytes, offset)?;
                Ok(bytes.into())
            }
        }
    }

    /// The start of the range, as far as it lies in one place.
    pub fn part(&self, range: Range<u64>) -> Part<'_> {
        let head_end = self.head.len() as u64;
        let file_end = head_end + self.filed;
        let within = |start: u64, end: u64| {
            (range.start - start) as usize..(range.end.min(end) - start) as usize
        };
        match &self.file {
            _ if range.start < head_end => Part::Memory(&self.head[within(0, head_end)]),
            Some(file) if range.start < file_end => {
                let length = (range.end.min(file_end) - range.start).min(LONGEST_PART) as usize;
                Part::File { file, offset: range.start - head_end, length }
            }
            _ => Part::Memory(&self.excess[within(file_end, self.size())]),
        }
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub enum Part<'a> {
    Memory(&'a [u8]),
    File { file: &'a File, offset: u64, length: usize },
}

/// A stretch of a spool, which several readers may each work through.
#[derive(Clone)]
pub struct Slice {
    spool: Rc<RefCell<Spool>>,
    range: Range<u64>,
}

impl Slice {
    /// The first `size` bytes of a file. Its position is neither used nor moved.
    pub fn of_file(file: File, size: u64) -> Self {
        Spool { file: Some(file), filed: size, ..Spool::new(None) }.into()
    }

    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// Its last bytes, or fewer if the spool's file cannot be read.
    pub fn tail(&self, most: u64) -> Vec<u8> {
        let range = self.range.end - most.min(self.size())..self.range.end;
        let mut bytes = Vec::new();
        let _ = Self { range, ..self.clone() }.copy_to(&mut bytes);
        bytes
    }

    pub fn copy_to(mut self, writer: &mut impl Write) -> io::Result<()> {
        while self.size() > 0 {
            self.consume(|spool, range| {
                let bytes = spool.read(range)?;
                writer.write_all(&bytes).map(|()| bytes.len() as u64)
            })?;
        }
        Ok(())
    }

    /// Drops as much from its start as `take` says that it has used.
    pub fn consume(
        &mut self,
        take: impl FnOnce(&Spool, Range<u64>) -> io::Result<u64>,
    ) -> io::Result<u64> {
        let count = take(&self.spool.borrow(), self.range.clone())?;
        self.range.start += count;
        Ok(count)
    }
}

impl From<Spool> for Slice {
    fn from(spool: Spool) -> Self {
        Self { range: 0..spool.size(), spool: Rc::new(RefCell::new(spool)) }
    }
}

impl From<&[u8]> for Slice {
    fn from(bytes: &[u8]) -> Self {
        Spool { head: bytes.to_vec(), ..Spool::new(None) }.into()
    }
}

/// One spool for many outputs that wait their turn, so that each needs no memory or descriptor.
pub struct SharedSpool(Rc<RefCell<Spool>>, Option<u64>);

impl SharedSpool {
    pub fn new(limit: Option<u64>) -> Self {
        Self(Rc::new(RefCell::new(Spool::new(limit))), limit)
    }

    /// Whether it holds something and can take no more.
    pub fn is_full(&self) -> bool {
        self.is_used() && self.0.borrow().overflow.is_some()
    }

    fn is_used(&self) -> bool {
        Rc::strong_count(&self.0) > 1
    }

    /// Moves a slice's bytes here. If they do not fit, the slice stays as it is.
    pub fn put(&mut self, slice: &mut Slice) {
        if !self.is_used() {
            *self = Self::new(self.1);
        }
        let mut shared = self.0.borrow_mut();
        let (start, mut rest) = (shared.size(), slice.range.clone());
        while !rest.is_empty() {
            if shared.overflow.is_some() {
                return;
            }
            let spool = slice.spool.borrow();
            let Ok(bytes) = spool.read(rest.clone()) else { return };
            shared.push(&bytes);
            rest.start += bytes.len() as u64;
        }
        *slice = Slice { spool: Rc::clone(&self.0), range: start..shared.size() };
    }
}
