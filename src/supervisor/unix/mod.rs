//! The event loop: one thread that sleeps in `poll` until a signal, a descriptor or a deadline
//! needs it.

mod capture;
mod child;
mod feed;
mod replay;
mod stdio;
mod table;
mod transfer;
mod tree;

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::{Duration, Instant};

use child::Child;
pub use replay::Replayable;
use table::Table;
pub use table::kill_leftovers;
pub(super) use transfer::write_some;

use super::{ChildSpec, Event, Key, OutputSink, Outputs, Role};
use crate::policy::{Exit, Signal, Stream};
use crate::streams::Tail;
use crate::sys::{self, Interest, Poll, Received, Signals, Watch};

/// What a polled descriptor stands for.
enum Token {
    Signals,
    Watch(usize),
    Sink(Rc<OutputSink>),
    Reader,
    Child(Key, stdio::Source),
}

#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Ignored,
    Watched,
    Gone,
}

pub struct Supervisor {
    role: Role,
    outputs: Rc<Outputs>,
    signals: Signals,
    children: BTreeMap<Key, Child>,
    events: VecDeque<Event>,
    buffer: Vec<u8>,
    reader: Reader,
}

impl Supervisor {
    /// From here on, signals are events. A process has only one supervisor.
    pub fn new(role: Role, outputs: &Rc<Outputs>) -> io::Result<Self> {
        sys::adopt_orphans();
        Ok(Self {
            role,
            outputs: outputs.clone(),
            signals: Signals::catch()?,
            children: BTreeMap::new(),
            events: VecDeque::new(),
            buffer: Vec::new(),
            reader: Reader::Ignored,
        })
    }

    pub fn outputs(&self) -> Rc<Outputs> {
        self.outputs.clone()
    }

    /// Makes it wake when the reader of stdout leaves.
    pub fn watch_reader(mut self) -> Self {
        if self.outputs.stdout.kind().has_peer() {
            self.reader = Reader::Watched;
        }
        self
    }

    /// Looks at once, if the reader is being watched.
    pub fn reader_is_gone(&self) -> bool {
        if self.reader == Reader::Watched {
            self.outputs.stdout.check_reader();
        }
        self.reader != Reader::Ignored && self.outputs.stdout.reader_is_gone()
    }

    pub fn start(&mut self, key: Key, spec: ChildSpec) -> io::Result<()> {
        self.outputs.make_way_for_child();
        let mut child = Child::start(spec, &self.outputs)?;
        // A child that runs beside any other has been told so already, or is the only one.
        if let Some(other) = self.children.values_mut().next() {
            other.tree.has_siblings = true;
            child.tree.has_siblings = true;
        }
        self.children.insert(key, child);
        Ok(())
    }

    /// Replaces this process with the command, unless a signal has just asked us to stop.
    pub fn exec(&mut self, launch: &sys::Launch) -> io::Result<()> {
        if let Some(signal) = self.release_signals() {
            Exit::Signal(signal).leave();
        }
        self.outputs.clear_status();
        match sys::exec(launch)? {}
    }

    /// Ends a child's tree as a timeout would, killing it after `grace` at the latest.
    pub fn end(&mut self, key: Key, grace: Duration) {
        if let Some(child) = self.children.get_mut(&key) {
            child.terminate(grace, &Table::default());
        }
    }

    /// Delivers a child's held stdout, and streams the rest.
    pub fn release_stdout(&mut self, key: Key) {
        if let Some(pipe) =
            self.children.get_mut(&key).and_then(|child| child.stdio.captures.stdout.as_mut())
        {
            pipe.capture.release();
        }
    }

    pub fn tail(&self, key: Key, stream: Stream) -> Option<&Tail> {
        self.children.get(&key)?.stdio.captures[stream].as_ref()?.capture.tail()
    }

    /// Looks for signals without waiting. Ask before starting a child, in case the run is cancelled.
    pub fn has_events(&mut self) -> bool {
        self.read_signals();
        !self.events.is_empty()
    }

    /// After this, a signal that cancels simply ends a wrapper. Returns one that came just before.
    pub fn release_signals(&mut self) -> Option<Signal> {
        if self.role == Role::Service {
            return None;
        }
        self.signals.release();
        self.read_signals();
        self.events.drain(..).find_map(Event::into_signal)
    }

    pub fn next(&mut self, watches: &[&Watch], wake_at: Option<Instant>) -> io::Result<Event> {
        while self.events.is_empty() {
            let was_blocked = !self.outputs.are_idle();
            for token in self.wait(watches, wake_at)? {
                self.serve(token);
            }
            self.advance(false);
            if wake_at.is_some_and(|at| at <= Instant::now())
                || was_blocked && self.outputs.are_idle()
            {
                break;
            }
        }
        Ok(self.events.pop_front().unwrap_or(Event::Woken))
    }

    fn wait(&self, watches: &[&Watch], wake_at: Option<Instant>) -> io::Result<Vec<Token>> {
        let sinks = self.outputs.sinks.borrow();
        let mut poll = Poll::default();
        for (&key, child) in &self.children {
            child.stdio.register(|descriptor, interest, source| {
                poll.add(descriptor, interest, Token::Child(key, source));
            });
        }
        for sink in sinks.iter() {
            if let Some(writer) = sink.blocked_on() {
                poll.add(writer.as_fd(), Interest::Write, Token::Sink(sink.clone()));
            }
        }
        if self.reader == Reader::Watched {
            poll.add(sys::STDOUT, Interest::HangUp, Token::Reader);
        }
        for (index, watch) in watches.iter().enumerate() {
            poll.add(watch.as_fd(), watch.interest(), Token::Watch(index));
        }
        poll.add(self.signals.as_fd(), Interest::Read, Token::Signals);
        poll.wait(self.children.values().filter_map(Child::wake_at).chain(wake_at).min())
    }

    fn serve(&mut self, token: Token) {
        match token {
            Token::Signals => self.read_signals(),
            Token::Watch(index) => self.events.push_back(Event::Ready(index)),
            Token::Sink(sink) => _ = sink.flush_some(),
            Token::Child(key, source) => {
                if let Some(child) = self.children.get_mut(&key) {
                    child.stdio.pump(source, &mut self.buffer);
                }
            }
            Token::Reader => {
                self.reader = Reader::Gone;
                self.outputs.stdout.check_reader();
                for capture in
                    self.children.values_mut().flat_map(|child| child.stdio.captures_mut())
                {
                    capture.close_if_undeliverable();
                }
                self.events.push_back(Event::Woken);
            }
        }
    }

    fn read_signals(&mut self) {
        let mut has_reaped = false;
        // Read again after reaping: a Ctrl-C that killed a child is then known before its death is.
        loop {
            let mut has_ended = false;
            for received in self.signals.arrived() {
                match received.signal {
                    Signal::CHLD => has_ended = true,
                    _ => self.receive(received),
                }
            }
            if !has_ended {
                break;
            }
            while let Some((pid, exit)) = sys::reap() {
                if let Some(signal) =
                    self.children.values_mut().find_map(|child| child.reaped(pid, exit))
                {
                    self.cancel(Received { signal, reached_group: false, is_ignored: false });
                }
            }
            has_reaped = true;
        }
        if has_reaped {
            self.advance(true);
        }
    }

    fn receive(&mut self, received: Received) {
        let Received { signal, is_ignored, .. } = received;
        if signal.cancels() && !is_ignored {
            return self.cancel(received);
        }
        let table = Table::default();
        let mut answers = self.signalled_children().map(|child| child.pass_on(received, &table));
        let is_handled =
            answers.next().is_some_and(|first| answers.fold(first, |all, one| all && one));
        if signal.is_fatal() && !is_ignored && !is_handled {
            self.cancel(received);
        }
        if signal == Signal::TSTP {
            signal.raise_with_default_action();
        }
    }

    fn cancel(&mut self, received: Received) {
        let table = Table::default();
        for child in self.signalled_children() {
            child.cancel(received, &table);
        }
        Event::queue_signal(received.signal, &mut self.events);
    }

    /// Those that get the signals that we get.
    fn signalled_children(&mut self) -> impl Iterator<Item = &mut Child> {
        self.children.values_mut().filter(|_| self.role == Role::Wrapper)
    }

    fn advance(&mut self, has_reaped: bool) {
        let (table, now) = (Table::default(), Instant::now());
        let Self { children, events, buffer, .. } = self;
        let done = children.extract_if(.., |&key, child| {
            child.stdio.pump_due(now, buffer);
            let is_done = child.advance(now, has_reaped, &table);
            if is_done {
                child.stdio.drain(buffer);
            }
            child.stdio.move_incidents(&mut child.incidents);
            events.extend(child.incidents.drain(..).map(|incident| Event::Incident(key, incident)));
            is_done
        });
        for (key, child) in done.collect::<Vec<_>>() {
            events.push_back(Event::Ended(key, Box::new(child.finish())));
        }
    }
}
