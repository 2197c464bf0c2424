//! A thread for calls that may block. An inherited pipe or console allows no other kind.

use std::cell::Cell;
use std::os::windows::io::{AsHandle, BorrowedHandle};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::event::Event;

/// It makes one call at a time. Its handle is signalled while it is making none.
pub struct Worker<Input, Output> {
    inputs: Sender<Input>,
    outputs: Receiver<Output>,
    is_idle: Arc<Event>,
    owes_output: Cell<bool>,
}

impl<Input: Send + 'static, Output: Send + 'static> Worker<Input, Output> {
    pub fn new(mut call: impl FnMut(Input) -> Output + Send + 'static) -> io::Result<Self> {
        let (inputs, their_inputs) = mpsc::channel();
        let (their_outputs, outputs) = mpsc::channel();
        let is_idle = Arc::new(Event::new(true)?);
        let their_event = is_idle.clone();
        thread::Builder::new().spawn(move || {
            for input in their_inputs {
                let _ = their_outputs.send(call(input));
                their_event.set();
            }
        })?;
        Ok(Self { inputs, outputs, is_idle, owes_output: Cell::new(false) })
    }

    /// The output of the call under way, if it has ended. If none is under way, this starts one and
    /// gives it `patience` to end.
    pub fn poll(&self, input: impl FnOnce() -> Input, patience: Duration) -> Option<Output> {
        let mut deadline = Instant::now();
        if !self.owes_output.replace(true) {
            self.is_idle.reset();
            let _ = self.inputs.send(input());
            deadline += patience;
        }
        if !self.is_idle.is_set_by(deadline) {
            return None;
        }
        self.owes_output.set(false);
        self.outputs.recv().ok()
    }
}

impl<Input, Output> AsHandle for Worker<Input, Output> {
    fn as_handle(&self) -> BorrowedHandle<'_> {
        self.is_idle.as_handle()
    }
}
