//! Connecting a child's streams. One that nothing needs is inherited, not piped.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::rc::Rc;
use std::time::Instant;

use super::Outputs;
use super::capture::Capture;
use super::feed::Feed;
use crate::policy::{Findings, PerStream, Stream};
use crate::supervisor::{CaptureConfig, Captured, ChildSpec, Incident, Input, Route};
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
    pub captures: PerStream<Option<Capture>>,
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
        // Where the two only need watching and end in one place, one pipe keeps their order.
        let is_direct = |stream| {
            spec.captures[stream].is_plain() && spec.captures[stream].route == Route::Live(stream)
        };
        let shares_pipe = spec.limits.idle.is_some()
            && Stream::BOTH.into_iter().all(is_direct)
            && sys::same_place(sys::STDOUT, sys::STDERR);
        for (stream, number) in [(Stream::Stdout, 1), (Stream::Stderr, 2)] {
            let unused = CaptureConfig::plain(Route::Nowhere);
            let config = std::mem::replace(&mut spec.captures[stream], unused);
            let is_watched = spec.limits.idle.is_some() || outputs.status.stays.get();
            let end: Box<dyn AsFd> = match config.route {
                _ if is_watched || !config.is_plain() => {
                    let (capture, theirs) =
                        Capture::new(stream, config, spec.spool_limit, outputs)?;
                    stdio.captures[stream] = Some(capture);
                    if shares_pipe {
                        let copy: OwnedFd = theirs.try_clone()?;
                        ends.extend([(1, Box::new(theirs) as _), (2, Box::new(copy) as _)]);
                        break;
                    }
                    Box::new(theirs)
                }
                Route::Live(to) if to == stream => continue,
                Route::Live(to) => Box::new(outputs.sink(to).descriptor),
                Route::Held | Route::Nowhere => Box::new(sys::null()?),
            };
            ends.push((number, end));
        }
        Ok((stdio, ends))
    }

    pub fn captures_mut(&mut self) -> impl Iterator<Item = &mut Capture> {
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
        self.feeds.iter().filter_map(Feed::wake_at).min()
    }

    /// Serves the feeds that were waiting for the time.
    pub fn pump_due(&mut self, now: Instant, buffer: &mut Vec<u8>) {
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
        for capture in self.captures_mut() {
            to.append(&mut capture.incidents);
        }
    }

    pub fn finish(mut self, captured: &mut Captured) -> PerStream<Findings> {
        PerStream::from_fn(|stream| {
            self.captures[stream].take().map(|capture| capture.finish(captured)).unwrap_or_default()
        })
    }
}
