//! The event loop: one thread that sleeps until a process, a pipe, a key or a deadline needs it, and
//! then looks at them all.

mod capture;
mod child;
mod feed;
mod replay;

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::os::windows::io::AsHandle;
use std::rc::Rc;
use std::time::{Duration, Instant};

use child::Child;
pub use replay::Replayable;

use super::{ChildSpec, Event, Key, Outputs, Role};
use crate::policy::{Exit, Signal, Stream};
use crate::streams::{CHUNK, Slice, Tail};
use crate::sys::{self, Signals, Watch, Writer};

pub struct Supervisor {
    outputs: Rc<Outputs>,
    signals: Signals,
    children: BTreeMap<Key, Child>,
    events: VecDeque<Event>,
    buffer: Vec<u8>,
    watches_reader: bool,
}

impl Supervisor {
    /// From here on, Ctrl-C is an event. In any role the console sends it to the children too.
    pub fn new(_: Role, outputs: &Rc<Outputs>) -> io::Result<Self> {
        Ok(Self {
            outputs: outputs.clone(),
            signals: Signals::catch()?,
            children: BTreeMap::new(),
            events: VecDeque::new(),
            buffer: vec![0; CHUNK],
            watches_reader: false,
        })
    }

    pub fn outputs(&self) -> Rc<Outputs> {
        self.outputs.clone()
    }

    /// Nothing wakes us when the reader of stdout leaves, but [`Self::reader_is_gone`] will look.
    pub fn watch_reader(self) -> Self {
        Self { watches_reader: true, ..self }
    }

    pub fn reader_is_gone(&self) -> bool {
        // The look would wait for a write that is under way.
        if self.watches_reader && self.children.is_empty() && self.outputs.are_idle() {
            self.outputs.stdout.check_reader();
        }
        self.watches_reader && self.outputs.stdout.reader_is_gone()
    }

    pub fn start(&mut self, key: Key, spec: ChildSpec) -> io::Result<()> {
        self.outputs.make_way_for_child();
        self.children.insert(key, Child::start(spec, &self.outputs)?);
        Ok(())
    }

    /// Ends a child's tree as a timeout would, which here is at once.
    pub fn end(&mut self, key: Key, _grace: Duration) {
        if let Some(child) = self.children.get_mut(&key) {
            child.kill();
        }
    }

    /// Delivers a child's held stdout, and streams the rest.
    pub fn release_stdout(&mut self, key: Key) {
        if let Some(pipe) =
            self.children.get_mut(&key).and_then(|child| child.pipes.stdout.as_mut())
        {
            pipe.capture.release();
        }
    }

    pub fn tail(&self, key: Key, stream: Stream) -> Option<&Tail> {
        self.children.get(&key)?.pipes[stream].as_ref()?.capture.tail()
    }

    /// Looks for signals without waiting. Ask before starting a child, in case the run is cancelled.
    pub fn has_events(&mut self) -> bool {
        self.read_signals();
        !self.events.is_empty()
    }

    /// After this, Ctrl-C simply ends us. Returns a signal that came just before.
    pub fn release_signals(&mut self) -> Option<Signal> {
        self.signals.release();
        self.read_signals();
        self.events.drain(..).find_map(Event::into_signal)
    }

    pub fn next(&mut self, watches: &[&Watch], wake_at: Option<Instant>) -> io::Result<Event> {
        while self.events.is_empty() {
            let ready = watches.iter().position(|watch| watch.is_ready());
            self.events.extend(ready.map(Event::Ready));
            let was_blocked = !self.outputs.are_idle();
            if ready.is_none() {
                self.wait(watches, wake_at)?;
            }
            for sink in self.outputs.sinks.borrow().iter() {
                sink.flush_some();
            }
            self.advance();
            let is_due = wake_at.is_some_and(|at| at <= Instant::now());
            if is_due || was_blocked && self.outputs.are_idle() {
                break;
            }
        }
        Ok(self.events.pop_front().unwrap_or(Event::Woken))
    }

    fn wait(&self, watches: &[&Watch], wake_at: Option<Instant>) -> io::Result<()> {
        let sinks = self.outputs.sinks.borrow();
        let mut handles = vec![self.signals.as_handle()];
        for writer in sinks.iter().filter_map(|sink| sink.blocked_on()) {
            let Some(handle) = writer.waits_on() else { return Ok(()) };
            handles.push(handle);
        }
        handles.extend(watches.iter().map(|watch| watch.as_handle()));
        handles.extend(self.children.values().flat_map(Child::waits_on));
        let deadline = self.children.values().filter_map(Child::wake_at).chain(wake_at).min();
        sys::wait_for_any(&handles, deadline).map(drop)
    }

    fn read_signals(&mut self) {
        for signal in self.signals.arrived() {
            for child in self.children.values_mut() {
                child.cancel(signal);
            }
            Event::queue_signal(signal, &mut self.events);
        }
    }

    fn advance(&mut self) {
        let mut has_interrupted_child = false;
        for child in self.children.values_mut() {
            has_interrupted_child |= child.reap() == Some(Exit::INTERRUPTED) && child.is_running();
        }
        // A Ctrl-C that has killed a child must be known before its death is, or it would be retried.
        if has_interrupted_child {
            self.signals.await_one();
        }
        self.read_signals();

        let mut done = Vec::new();
        for (&key, child) in &mut self.children {
            if child.advance(&mut self.buffer) {
                done.push(key);
            }
            self.events
                .extend(child.take_incidents().into_iter().map(|it| Event::Incident(key, it)));
        }
        for (key, child) in done.iter().filter_map(|key| self.children.remove_entry(key)) {
            self.events.push_back(Event::Ended(key, Box::new(child.finish())));
        }
    }
}

/// Writes some of a slice, and leaves the rest in it.
pub(super) fn write_some(slice: &mut Slice, writer: &Writer) -> io::Result<u64> {
    slice.consume(|spool, range| Ok(writer.write(&spool.read(range)?)? as u64))
}
