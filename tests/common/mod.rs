//! A fixture that reads like a shell: a test is a bash script, run in a folder of its own.
//!
//! The built programs come first on `PATH`, then the small commands in `tests/common/bin`. Every
//! wait is bounded, and whatever a test started is killed when it ends.
#![allow(dead_code, reason = "each test program uses its own part of the fixture")]

pub mod http;
mod job;
pub mod pty;
mod ran;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

pub use job::Job;
pub use ran::Ran;
pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use serde_json::Value;
use tempfile::TempDir;

/// The longest that anything may take. To show that something does not wait, make it wait longer.
pub const BOUND: Duration = Duration::from_secs(60);

/// The variable by which a test's processes are known, even after `setsid`.
const MARK: &str = "SANDBOX";

/// Held while starting a child, so that it inherits no terminal that is just being opened.
static STARTING: Mutex<()> = Mutex::new(());

/// Runs a script in a new sandbox.
#[track_caller]
pub fn sh(script: &str) -> Ran {
    Sandbox::new().sh(script)
}

/// Runs a script in which a time limit of `$LIMIT` must not strike before the file `ready` exists.
/// On a machine too busy for that, it starts over with a longer limit.
#[track_caller]
pub fn sh_timed(script: &str) -> Ran {
    for limit in ["200ms", "1s", "5s"] {
        let ran = Sandbox::new().env("LIMIT", limit).sh(script);
        if ran.sandbox.exists("ready") {
            return ran;
        }
    }
    panic!("never became ready: {script}");
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < BOUND, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Clones share the folder.
#[derive(Clone)]
pub struct Sandbox {
    root: Rc<Root>,
    env: Vec<(OsString, OsString)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let root = Root(TempDir::with_prefix("retry-test-").unwrap());
        let top = root.0.path().to_owned();
        ["work", "tmp"].iter().for_each(|name| fs::create_dir(top.join(name)).unwrap());
        let ours = [
            Path::new(env!("CARGO_BIN_EXE_retry")).parent().unwrap().to_owned(),
            Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/common/bin"),
        ];
        let inherited = env::var_os("PATH").unwrap();
        let path = env::join_paths(ours.into_iter().chain(env::split_paths(&inherited))).unwrap();
        // For an orphan that must still be found. macOS traces it by its environment alone.
        let clear_env = if cfg!(like_macos) { "env" } else { "env -i" };
        // Nothing else is inherited: not `CI`, `RETRY_*`, a proxy or a choice of colours.
        Self { root: Rc::new(root), env: Vec::new() }
            .env("PATH", path)
            .env(MARK, &top)
            .env("HOME", &top)
            .env("TMPDIR", top.join("tmp"))
            .env("XDG_STATE_HOME", top.join("state"))
            .env("CLEAR_ENV", clear_env)
            .env("LC_ALL", "C")
            .env("TERM", "xterm")
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Runs a bash script to its end. Its stdin is /dev/null; its stdout and stderr are two files.
    #[track_caller]
    pub fn sh(&self, script: &str) -> Ran {
        self.spawn(script).wait()
    }

    /// Starts a script. With `exec`, the job's signals and exit status are the program's own.
    pub fn spawn(&self, script: &str) -> Job {
        Job::start(self, script, |_| {})
    }

    /// Starts a script whose streams `connect` may replace.
    pub fn spawn_with(
        &self,
        script: &str,
        connect: impl FnOnce(&mut std::process::Command),
    ) -> Job {
        Job::start(self, script, connect)
    }

    /// A file in the scripts' working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.0.path().join("work").join(name)
    }

    pub fn exists(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    /// A file that does not exist reads as empty.
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_default()
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.bytes(name)).into_owned()
    }

    pub fn json_lines(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn await_file(&self, name: &str) {
        wait_until(&format!("{name} exists"), || self.exists(name));
    }

    #[track_caller]
    pub fn await_text(&self, name: &str, text: &str) {
        wait_until(&format!("{name} has {text:?}"), || self.read(name).contains(text));
    }

    #[track_caller]
    pub fn await_lines(&self, name: &str, count: usize) {
        let has_them = || self.read(name).matches('\n').count() >= count;
        wait_until(&format!("{name} has {count} lines"), has_them);
    }
}

/// The words that run a script with no signal ignored, however the tests themselves were started.
fn bash(script: &str) -> [&str; 6] {
    ["env", "--default-signal", "bash", "--norc", "-c", script]
}

struct Root(TempDir);

impl Root {
    /// The living processes that this sandbox started.
    fn processes(&self) -> Vec<Pid> {
        let mark = [MARK.as_bytes(), b"=", self.0.path().as_os_str().as_bytes()].concat();
        let marked = |entry: fs::DirEntry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let environment = fs::read(entry.path().join("environ")).ok()?;
            environment.split(|&byte| byte == 0).any(|entry| entry == mark).then_some(pid)
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(marked).collect()
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        // A process shows no environment in the middle of `exec`, so one empty look proves little.
        let (began, mut empty_looks) = (Instant::now(), 0);
        while empty_looks < 2 && began.elapsed() < BOUND {
            let left = self.processes();
            empty_looks = if left.is_empty() { empty_looks + 1 } else { 0 };
            left.into_iter().for_each(|pid| _ = kill_process(pid, Signal::KILL));
            thread::sleep(Duration::from_millis(1));
        }
    }
}
