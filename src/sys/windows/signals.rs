//! Ctrl-C, Ctrl-Break and the closing of the console, as the signals that they are on Unix.
//!
//! The console sends each of them to all its processes, so none needs passing on.

use std::os::windows::io::{AsHandle, BorrowedHandle};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_CLOSE_EVENT, SetConsoleCtrlHandler,
};
use windows_sys::core::BOOL;

use super::check;
use super::event::Event;
use crate::policy::{Exit, Signal};

const HUP: Signal = Signal(1);
const QUIT: Signal = Signal(3);

static ARRIVED: Mutex<Vec<Signal>> = Mutex::new(Vec::new());
static HAS_ARRIVED: OnceLock<Event> = OnceLock::new();
static IS_RELEASED: AtomicBool = AtomicBool::new(false);

impl Exit {
    /// How a process ends that has no handler for them.
    pub const INTERRUPTED: Self = Self::Code(STATUS_CONTROL_C_EXIT as u32);
}

/// Its handle is signalled when some have arrived.
pub struct Signals(&'static Event);

impl Signals {
    /// How much later than a child we may hear of the same key.
    pub const LAG: Duration = Duration::from_millis(200);

    pub fn catch() -> io::Result<Self> {
        let event = Event::new(false)?;
        let signals = Self(HAS_ARRIVED.get_or_init(|| event));
        // SAFETY: the handler has the right type, and uses only statics that any thread may use.
        check(unsafe { SetConsoleCtrlHandler(Some(on_control), 1) })?;
        Ok(signals)
    }

    pub fn arrived(&self) -> Vec<Signal> {
        let mut arrived = ARRIVED.lock().unwrap_or_else(PoisonError::into_inner);
        if !arrived.is_empty() {
            self.0.reset();
        }
        mem::take(&mut arrived)
    }

    /// Waits for one that seems to be on its way.
    pub fn await_one(&self) {
        self.0.is_set_by(Instant::now() + Self::LAG);
    }

    /// From now on they simply end us.
    pub fn release(&self) {
        IS_RELEASED.store(true, SeqCst);
    }
}

impl AsHandle for Signals {
    fn as_handle(&self) -> BorrowedHandle<'_> {
        self.0.as_handle()
    }
}

/// It runs on a new thread. Returning zero ends the process.
extern "system" fn on_control(control: u32) -> BOOL {
    let signal = match control {
        _ if IS_RELEASED.load(SeqCst) => return 0,
        CTRL_C_EVENT => Signal::INT,
        CTRL_BREAK_EVENT => QUIT,
        CTRL_CLOSE_EVENT => HUP,
        _ => return 0,
    };
    let mut arrived = ARRIVED.lock().unwrap_or_else(PoisonError::into_inner);
    arrived.push(signal);
    if let Some(event) = HAS_ARRIVED.get() {
        event.set();
    }
    drop(arrived);
    if control == CTRL_CLOSE_EVENT {
        // Any return would end us at once. Otherwise Windows leaves us five seconds.
        thread::sleep(Duration::MAX);
    }
    1
}
