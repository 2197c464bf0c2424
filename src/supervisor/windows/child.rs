//! One child's life, in a job of its own: running, then perhaps cancelled or killed, then done.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, BorrowedHandle};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::capture::CapturePipe;
use super::feed::Feed;
use crate::policy::{Exit, Limit, Outcome, PerStream, Signal, Stream};
use crate::supervisor::capture::Capture;
use crate::supervisor::wiring::Wiring;
use crate::supervisor::{Captured, ChildSpec, Ended, Incident, Limits, Outputs};
use crate::sys::{self, Job, PipeReader, Process, Signals};

/// How often a job is looked at while it empties. Windows does not promise to tell when it has.
const RECHECK: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, PartialEq)]
enum State {
    Running,
    /// It has had Ctrl-C, and is cleaning up in its own time.
    Cancelled,
    /// What is left of the job by then is killed.
    Ending {
        kill_at: Instant,
    },
    Killing,
}

pub struct Child {
    process: Process,
    job: Job,
    feed: Option<Feed>,
    pub pipes: PerStream<Option<CapturePipe>>,
    state: State,
    limits: Limits,
    started: Instant,
    last_output: Instant,
    exit: Option<Exit>,
    timed_out: Option<Limit>,
    saw_cancel: bool,
}

impl Child {
    pub fn start(mut spec: ChildSpec, outputs: &Rc<Outputs>) -> io::Result<Self> {
        let (feed, stdin) = Feed::connect(&spec)?;
        let (mut pipes, mut ends) = (PerStream::default(), PerStream::<Option<File>>::default());
        let mut streams = PerStream { stdout: sys::STDOUT, stderr: sys::STDERR };
        for (stream, wiring) in spec.take_wiring(outputs) {
            match wiring {
                Wiring::Direct(to) => streams[stream] = outputs.sink(to).descriptor,
                Wiring::Null => streams[stream] = sys::null()?,
                Wiring::Captured(config) => {
                    let (ours, theirs) = PipeReader::new()?;
                    let capture = Capture::new(stream, *config, spec.spool_limit, outputs);
                    pipes[stream] = Some(CapturePipe::new(capture, ours));
                    ends[stream] = Some(theirs);
                }
                Wiring::WithStdout => {
                    ends.stderr = ends.stdout.as_ref().map(File::try_clone).transpose()?
                }
            }
        }
        let [stdout, stderr] =
            Stream::BOTH.map(|stream| ends[stream].as_ref().unwrap_or(streams[stream].file()));
        let job = Job::new()?;
        let process =
            sys::spawn(&spec.launch, [&stdin, stdout, stderr].map(File::as_handle), &job)?;
        let started = Instant::now();
        Ok(Self {
            process,
            job,
            feed,
            pipes,
            state: State::Running,
            limits: spec.limits,
            started,
            last_output: started,
            exit: None,
            timed_out: None,
            saw_cancel: false,
        })
    }

    fn each_pipe(&self) -> impl Iterator<Item = &CapturePipe> {
        self.pipes.stdout.iter().chain(&self.pipes.stderr)
    }

    fn each_pipe_mut(&mut self) -> impl Iterator<Item = &mut CapturePipe> {
        self.pipes.stdout.iter_mut().chain(&mut self.pipes.stderr)
    }

    /// Whether nothing has tried to end it.
    pub fn is_running(&self) -> bool {
        self.state == State::Running
    }

    /// Returns the command's exit, if it has ended.
    pub fn reap(&mut self) -> Option<Exit> {
        self.exit = self.exit.or_else(|| self.process.exit());
        self.exit
    }

    /// For a signal that the console has sent to the tree too.
    pub fn cancel(&mut self, signal: Signal) {
        // One that was only just started may have missed it.
        let was_reached = self.started.elapsed() > Signals::LAG;
        self.saw_cancel = true;
        match self.state {
            State::Running if signal == Signal::INT && was_reached => self.state = State::Cancelled,
            State::Running | State::Cancelled => self.end_soon(),
            State::Ending { .. } | State::Killing => {}
        }
    }

    fn end_soon(&mut self) {
        self.state = State::Ending { kill_at: Instant::now() + self.limits.kill_after };
    }

    pub fn kill(&mut self) {
        self.job.kill(if self.timed_out.is_some() { Exit::TIMED_OUT } else { Exit::INTERRUPTED });
        self.state = State::Killing;
    }

    pub fn waits_on(&self) -> impl Iterator<Item = BorrowedHandle<'_>> {
        let process = self.exit.is_none().then(|| self.process.as_handle());
        let feed = self.feed.as_ref().and_then(Feed::waits_on);
        self.each_pipe().filter_map(CapturePipe::waits_on).chain(process).chain(feed)
    }

    pub fn wake_at(&self) -> Option<Instant> {
        let change = match self.state {
            _ if self.exit.is_some() => Some(Instant::now() + RECHECK),
            State::Running | State::Cancelled => {
                self.limits.next(self.last_output).map(|(at, _)| at)
            }
            State::Ending { kill_at } => Some(kill_at),
            State::Killing => None,
        };
        self.each_pipe().filter_map(|pipe| pipe.capture.wake_at()).chain(change).min()
    }

    /// Moves its streams, and acts on the time and on its exit. Returns whether it is done.
    pub fn advance(&mut self, buffer: &mut [u8]) -> bool {
        let (now, mut count) = (Instant::now(), 0);
        for pipe in self.each_pipe_mut() {
            count += pipe.pump(buffer);
            pipe.capture.note_time(now);
        }
        if count > 0 {
            self.last_output = Instant::now();
        }
        let is_done = self.exit.is_some() && (self.is_running() || self.job.is_empty());
        if let Some(feed) = &mut self.feed {
            if is_done { feed.close() } else { feed.pump() }
        }
        match self.state {
            _ if is_done => {
                for pipe in self.each_pipe_mut() {
                    pipe.drain(buffer);
                }
            }
            State::Cancelled if self.exit.is_some() => self.end_soon(),
            State::Running | State::Cancelled => self.enforce_limits(now),
            State::Ending { kill_at } if kill_at <= now => self.kill(),
            State::Ending { .. } | State::Killing => {}
        }
        is_done
    }

    fn enforce_limits(&mut self, now: Instant) {
        match self.limits.next(self.last_output).filter(|&(at, _)| at <= now) {
            // Output that a slow reader has kept us from taking is no sign of idleness.
            Some((_, Limit::Idle)) if self.each_pipe().any(|pipe| pipe.unread() > 0) => {
                self.last_output = now
            }
            Some((_, limit)) => {
                self.timed_out = Some(limit);
                self.kill();
            }
            None => {}
        }
    }

    pub fn take_incidents(&mut self) -> Vec<Incident> {
        let mut incidents =
            Vec::from_iter(self.feed.iter_mut().flat_map(|feed| feed.incidents.drain(..)));
        for pipe in self.each_pipe_mut() {
            incidents.append(&mut pipe.capture.incidents);
        }
        incidents
    }

    pub fn finish(mut self) -> Ended {
        // Only a command that has ended by itself has left anything in its job.
        self.job.release();
        let mut captured = Captured::default();
        let findings = PerStream::from_fn(|stream| {
            self.pipes[stream].take().map(|pipe| pipe.finish(&mut captured)).unwrap_or_default()
        });
        let Self { timed_out, saw_cancel, .. } = self;
        let (exit, ran) = (self.exit.unwrap_or(Exit::TIMED_OUT), self.started.elapsed());
        Ended { outcome: Outcome { exit, timed_out, saw_cancel, ran, findings }, captured }
    }
}
