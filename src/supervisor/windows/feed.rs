//! The pipe through which a child gets its stdin.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, BorrowedHandle};

use super::replay::Replay;
use crate::streams::Slice;
use crate::supervisor::{ChildSpec, Incident, Input};
use crate::sys::{self, PipeWriter};

pub struct Feed {
    pipe: Option<PipeWriter>,
    source: Source,
    /// The child has read all that there is for now.
    needs_input: bool,
    pub incidents: Vec<Incident>,
}

enum Source {
    Given(Slice),
    Replay(Replay),
}

impl Feed {
    /// Returns what the child has as stdin, and the feed for it if it needs one.
    pub fn connect(spec: &ChildSpec) -> io::Result<(Option<Self>, File)> {
        let source = match spec.inputs.first().unwrap_or(&Input::Inherited) {
            Input::Inherited => None,
            Input::Null => return Ok((None, sys::null()?.file().try_clone()?)),
            Input::Given(bytes) => Some(Source::Given(bytes.clone())),
            Input::Replayed(stdin) => stdin.start_over(spec.is_last)?.map(Source::Replay),
        };
        let Some(source) = source else { return Ok((None, sys::STDIN.file().try_clone()?)) };
        let (ours, theirs) = PipeWriter::new()?;
        Ok((
            Some(Self { pipe: Some(ours), source, needs_input: false, incidents: Vec::new() }),
            theirs,
        ))
    }

    pub fn waits_on(&self) -> Option<BorrowedHandle<'_>> {
        let pipe = self.pipe.as_ref()?;
        match &self.source {
            Source::Replay(replay) if self.needs_input => Some(replay.waits_on()),
            _ => Some(pipe.as_handle()),
        }
    }

    pub fn pump(&mut self) {
        let result = self.step();
        self.note(result);
    }

    fn step(&mut self) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        let Some(read) = pipe.take_written() else { return Ok(()) };
        let next = match &mut self.source {
            Source::Given(rest) => Some(take_start(rest)?),
            Source::Replay(replay) => {
                replay.advance(&read, &mut self.incidents)?;
                replay.next_bytes().transpose()?
            }
        };
        self.needs_input = next.is_none();
        match next {
            Some(bytes) if bytes.is_empty() => self.pipe = None,
            Some(bytes) => pipe.start(bytes)?,
            None => {}
        }
        Ok(())
    }

    /// Takes from the source what the child has read, and no more.
    pub fn close(&mut self) {
        if let (Some(pipe), Source::Replay(replay)) = (self.pipe.take(), &mut self.source) {
            let result = pipe.close().and_then(|read| replay.advance(&read, &mut self.incidents));
            self.note(result);
        }
    }

    fn note(&mut self, result: io::Result<()>) {
        if let Err(error) = result {
            self.incidents.push(Incident::InputFailed(format!("cannot read stdin: {error}")));
            self.pipe = None;
        }
    }
}

/// No bytes means the end.
fn take_start(slice: &mut Slice) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if slice.size() > 0 {
        slice.consume(|spool, range| {
            bytes = spool.read(range)?.into_owned();
            Ok(bytes.len() as u64)
        })?;
    }
    Ok(bytes)
}
