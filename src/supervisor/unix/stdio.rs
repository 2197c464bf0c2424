//! Connecting a child's streams.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::rc::Rc;
use std::time::Instant;

use super::capture::CapturePipe;
use super::feed::Feed;
use crate::policy::{Findings, PerStream, Stream};
use crate::supervisor::wiring::Wiring;
use crate::supervisor::{Captured, ChildSpec, Incident, Input, Outputs};
use crate::sys::{self, Interest, PtyMirror};

/// Which of a child's descriptors is ready.
#[derive(Clone, Copy)]
pub enum Source {
    /// The feed with this index.
    Input(usize),
    Output(Stream),
    Keyboard(Stream),
}

pub struct Stdio {
    feeds: Vec<Feed>,
    pub captures: PerStream<Option<CapturePipe>>,
    pub last_output: Instant,
}

/// What a child is to have under some descriptor.
pub type ChildEnd = (RawFd, Box<dyn AsFd>);

impl Stdio {
    /// Takes the spec's captures.
    pub fn connect(
        spec: &mut ChildSpec,
        outputs: &Rc<Outputs>,
    ) -> io::Result<(Self, Vec<ChildEnd>)> {
        let (mut feeds, mut ends) = (Vec::new(), Vec::<ChildEnd>::new());
        for input in spec.inputs {
            let feed = match input {
                Input::Inherited => None,
                Input::Null => {
                    ends.push((0, Box::new(sys::null()?)));
                    None
                }
                Input::Given(bytes) => Some(Feed::given(bytes.clone())?),
                Input::Replayed(source) => source.start_over(spec.is_last)?,
            };
            if let Some((feed, theirs)) = feed {
                ends.push((feed.number, Box::new(theirs)));
                feeds.push(feed);
            }
        }

        let mut stdio = Self { feeds, captures: PerStream::default(), last_output: Instant::now() };
        for ((stream, wiring), number) in spec.take_wiring(outputs).into_iter().zip(1..) {
            let end: Box<dyn AsFd> = match wiring {
                Wiring::Direct(to) if to == stream => continue,
                Wiring::Direct(to) => Box::new(outputs.sink(to).descriptor),
                Wiring::Null => Box::new(sys::null()?),
                Wiring::Captured(config) => {
                    let (pipe, theirs) =
                        CapturePipe::new(stream, *config, spec.spool_limit, outputs)?;
                    stdio.captures[stream] = Some(pipe);
                    Box::new(theirs)
                }
                Wiring::WithStdout => {
                    Box::new(ends[ends.len() - 1].1.as_fd().try_clone_to_owned()?)
                }
            };
            ends.push((number, end));
        }
        Ok((stdio, ends))
    }

    pub fn captures_mut(&mut self) -> impl Iterator<Item = &mut CapturePipe> {
        self.captures.stdout.iter_mut().chain(&mut self.captures.stderr)
    }

    pub fn ptys(&mut self) -> impl Iterator<Item = &mut PtyMirror> {
        self.captures_mut().filter_map(|capture| capture.pty.as_mut())
    }

    pub fn register<'a>(&'a self, mut add: impl FnMut(BorrowedFd<'a>, Interest, Source)) {
        for (index, feed) in self.feeds.iter().enumerate() {
            if let Some((descriptor, interest)) = feed.waits_on() {
                add(descriptor, interest, Source::Input(index));
            }
        }
        for stream in Stream::BOTH {
            let Some(capture) = &self.captures[stream] else { continue };
            if let Some(pipe) = capture.waits_on() {
                add(pipe, Interest::Read, Source::Output(stream));
            }
            if let Some(keyboard) = capture.pty.as_ref().and_then(PtyMirror::keyboard) {
                add(keyboard, Interest::Read, Source::Keyboard(stream));
            }
        }
    }

    pub fn wake_at(&self) -> Option<Instant> {
        let long_hold = self.captures.stdout.as_ref().and_then(|pipe| pipe.capture.wake_at());
        self.feeds.iter().filter_map(Feed::wake_at).chain(long_hold).min()
    }

    /// Serves what was waiting for the time.
    pub fn pump_due(&mut self, now: Instant, buffer: &mut Vec<u8>) {
        if let Some(pipe) = &mut self.captures.stdout {
            pipe.capture.note_time(now);
        }
        for feed in self.feeds.iter_mut().filter(|feed| feed.wake_at().is_some_and(|at| at <= now))
        {
            feed.pump(buffer);
        }
    }

    pub fn pump(&mut self, source: Source, buffer: &mut Vec<u8>) {
        match source {
            Source::Input(index) => self.feeds[index].pump(buffer),
            Source::Keyboard(stream) => {
                if let Some(capture) = &mut self.captures[stream] {
                    capture.forward_keys();
                }
            }
            Source::Output(stream) => {
                // Of both: `less` sets the modes of stderr, and then prints on stdout.
                for pty in self.ptys() {
                    pty.copy_modes();
                }
                if self.captures[stream].as_mut().is_some_and(|capture| capture.pump(buffer) > 0) {
                    self.last_output = Instant::now();
                }
            }
        }
    }

    pub fn drain(&mut self, buffer: &mut Vec<u8>) {
        for feed in &mut self.feeds {
            feed.close(buffer);
        }
        for capture in self.captures_mut() {
            capture.drain(buffer);
        }
    }

    pub fn move_incidents(&mut self, to: &mut Vec<Incident>) {
        for feed in &mut self.feeds {
            to.append(&mut feed.incidents);
        }
        for pipe in self.captures_mut() {
            to.append(&mut pipe.capture.incidents);
        }
    }

    pub fn finish(mut self, captured: &mut Captured) -> PerStream<Findings> {
        PerStream::from_fn(|stream| {
            self.captures[stream].take().map(|capture| capture.finish(captured)).unwrap_or_default()
        })
    }
}
