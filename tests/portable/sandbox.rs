//! A folder for one test, in which `retry` and `child` are on the path. Every wait is bounded.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);

static PROGRAMS: OnceLock<PathBuf> = OnceLock::new();

/// Before any test starts: on Linux, a file cannot be run while a fork holds it open for writing.
pub fn install_programs() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    PROGRAMS.set(folder.path().into()).unwrap();
    fs::copy(path::absolute(env!("CARGO_BIN_EXE_retry")).unwrap(), program("retry")).unwrap();
    fs::copy(env::current_exe().unwrap(), program("child")).unwrap();
    folder
}

pub fn program(name: &str) -> PathBuf {
    PROGRAMS.get().unwrap().join(format!("{name}{EXE_SUFFIX}"))
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    #[track_caller]
    pub fn await_file(&self, name: &str) {
        wait_until(name, || self.path(name).exists());
    }

    /// Whether the process that took the step `live:NAME` is still there.
    pub fn is_alive(&self, name: &str) -> bool {
        File::open(self.path(&format!("{name}.lock"))).unwrap().try_lock().is_err()
    }

    /// With the sandbox's own `bin` first.
    pub fn search_path(&self) -> OsString {
        let inherited = env::var_os("PATH").unwrap();
        let ours = [self.path("bin"), PROGRAMS.get().unwrap().clone()];
        env::join_paths(ours.into_iter().chain(env::split_paths(&inherited))).unwrap()
    }

    /// `line` is quoted as in sh.
    pub fn command(&self, program: &Path, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(line).unwrap()).current_dir(&self.0);
        command.env("PATH", self.search_path()).env("XDG_STATE_HOME", self.path("state"));
        for name in ["GITHUB_ACTIONS", "GITHUB_RUN_ID", "GITLAB_CI", "TF_BUILD", "RETRY_SHELL"] {
            command.env_remove(name);
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn retry(&self, line: &str) -> Command {
        self.command(&program("retry"), line)
    }

    pub fn start(&self, line: &str) -> Running {
        Running::start(&mut self.retry(line))
    }

    pub fn run(&self, line: &str) -> Ran {
        self.start(line).finish()
    }
}

pub fn retry(line: &str) -> Ran {
    Sandbox::new().run(line)
}

pub fn run(command: &mut Command) -> Ran {
    Running::start(command).finish()
}

/// It is killed if the test fails first. Until [`Self::finish`], nothing reads its output.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }

    pub fn await_exit(&mut self) {
        wait_until("retry to end", || self.0.try_wait().unwrap().is_some());
    }

    pub fn finish(mut self) -> Ran {
        fn collect(
            pipe: Option<impl std::io::Read + Send + 'static>,
        ) -> thread::JoinHandle<Vec<u8>> {
            thread::spawn(|| {
                let mut bytes = Vec::new();
                if let Some(mut pipe) = pipe {
                    pipe.read_to_end(&mut bytes).unwrap();
                }
                bytes
            })
        }
        let (stdout, stderr) = (collect(self.0.stdout.take()), collect(self.0.stderr.take()));
        self.await_exit();
        wait_until("its output to end", || stdout.is_finished() && stderr.is_finished());
        Ran {
            code: self.0.wait().unwrap().code(),
            bytes: stdout.join().unwrap(),
            stderr: String::from_utf8_lossy(&stderr.join().unwrap()).into(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Ran {
    code: Option<i32>,
    /// Of stdout.
    pub bytes: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn stdout(self, text: &str) -> Self {
        assert_eq!(String::from_utf8_lossy(&self.bytes), text, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn stderr_has(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    /// What each `child args` has printed.
    pub fn arguments(&self) -> Vec<Vec<String>> {
        serde_json::Deserializer::from_slice(&self.bytes).into_iter().map(Result::unwrap).collect()
    }
}

/// Words that some shell, or some way of splitting a command line, would change.
pub const AWKWARD: [&str; 16] = [
    "a b",
    "a&child note:injected",
    "\"&child note:injected&\"",
    "a|b>injected",
    "%PATH%",
    "100%",
    "!PATH!",
    "^a",
    "(a)",
    "a\"b",
    "a\\\"b",
    "C:\\a b\\",
    "\\\\host\\share",
    "it's *",
    "a=b,c;d",
    "é✓",
];
