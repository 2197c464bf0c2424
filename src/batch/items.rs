//! Reading a list of items as they are needed.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};

use super::{Item, Separator, Splitter};
use crate::sys::{self, Watch};

/// A list in a file, or on stdin.
pub struct Items {
    file: File,
    watch: Watch,
    splitter: Splitter,
    /// Known for a regular file.
    size: Option<u64>,
    read: u64,
    is_typed: bool,
}

impl Items {
    pub fn open(path: &Path, separator: Separator) -> Result<Self> {
        let file = sys::open_input(path)
            .with_context(|| format!("cannot open the --each list {}", path.display()))?;
        let size = sys::file_size(&file)?;
        Ok(Self {
            watch: Watch::readable(&file)?,
            is_typed: if path == "-" { io::stdin().is_terminal() } else { file.is_terminal() },
            file,
            splitter: Splitter::new(separator),
            size,
            read: 0,
        })
    }

    pub fn next_item(&mut self) -> Result<Option<Item>> {
        self.splitter.next_item()
    }

    /// What to wait for, while more may come.
    pub fn source(&self) -> Option<&Watch> {
        (!self.splitter.has_ended()).then_some(&self.watch)
    }

    pub fn is_typed(&self) -> bool {
        self.is_typed
    }

    pub fn is_exhausted(&self) -> bool {
        self.splitter.has_ended() && self.splitter.untaken().is_empty()
    }

    /// Whether the rest can be read without waiting for another process.
    pub fn is_file(&self) -> bool {
        self.size.is_some()
    }

    /// Reads once. It blocks unless the source is ready.
    pub fn read_more(&mut self) -> Result<()> {
        let mut bytes = [0; 16 << 10];
        match self.file.read(&mut bytes) {
            Ok(count) => {
                self.read += count as u64;
                self.splitter.push(&bytes[..count]);
            }
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
                ) => {}
            Err(error) => return Err(error).context("cannot read the --each list"),
        }
        Ok(())
    }

    pub fn wait_and_read(&mut self) -> Result<()> {
        self.read_by(None).map(drop)
    }

    /// Returns whether anything came in time.
    pub fn read_by(&mut self, deadline: Option<Instant>) -> Result<bool> {
        if !self.watch.wait_until(deadline)? {
            return Ok(false);
        }
        self.read_more().map(|()| true)
    }

    pub fn separator(&self) -> Separator {
        self.splitter.separator()
    }

    /// Whether the path leads to the file that is being read.
    pub fn is_at(&self, path: &Path) -> bool {
        sys::is_at(&self.file, path)
    }

    /// Copies what has been added to a file since its end was read.
    pub fn copy_appended(&mut self, to: &mut impl Write) -> Result<()> {
        self.read_more()?;
        self.copy_rest(to)
    }

    pub fn let_be_replaced(&mut self) -> io::Result<()> {
        sys::let_be_replaced(&mut self.file)
    }

    /// Goes back to the first item of a file.
    pub fn rewind(&mut self) -> Result<()> {
        self.file.seek_relative(-(std::mem::take(&mut self.read) as i64))?;
        self.splitter = Splitter::new(self.splitter.separator());
        Ok(())
    }

    /// How much of the list has been handed out, if its length is known.
    pub fn share_taken(&self) -> Option<f64> {
        let size = self.size.or(self.splitter.has_ended().then_some(self.read))?;
        Some(
            self.read.saturating_sub(self.splitter.untaken().len() as u64) as f64
                / size.max(1) as f64,
        )
    }

    /// Copies what could not be split into items: all that is left of a file, or what has been
    /// read from a pipe.
    pub fn copy_rest(&mut self, to: &mut impl Write) -> Result<()> {
        loop {
            to.write_all(self.splitter.untaken())?;
            self.splitter.skip_untaken();
            if !self.is_file() || self.splitter.has_ended() {
                return Ok(());
            }
            self.read_more()?;
        }
    }
}
