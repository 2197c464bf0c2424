//! Starting a task's children: their environment and streams.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::time::Instant;

use super::{Output, RECORDED, Task};
use crate::policy::{PerStream, Stream, transient};
use crate::run::{Child, LastResult, Script, ScriptInput};
use crate::shell::Shell;
use crate::streams::{Scanner, Tail};
use crate::supervisor::{CaptureConfig, ChildSpec, Input, Limits, Route, Supervisor};
use crate::sys::{self, Launch};

/// How much of stderr a hook is given.
pub const STDERR_TAIL: usize = 64 << 10;

impl Task {
    pub(super) fn launch(&self, child: &Child, supervisor: &mut Supervisor) -> io::Result<()> {
        let (run, timeouts) = (&self.run, &self.run.settings.policy.timeouts);
        let (folder, env) = match child.script {
            Some((Script::Alert, _)) => (None, &self.alert_env),
            _ => (self.folder.as_deref(), &self.env),
        };
        let env = self.environment(env, child.script.as_ref().map(|(_, subject)| subject));
        let mut spec = ChildSpec {
            launch: Launch { argv: &run.argv, env: &env, folder, group: self.group },
            is_last: run.settings.policy.is_last(&run.history),
            inputs: &self.inputs,
            captures: PerStream::from_fn(|_| CaptureConfig::plain(Route::Live(Stream::Stderr))),
            spool_limit: run.settings.spool_limit,
            limits: Limits {
                deadline: child.deadline,
                idle: None,
                signal: timeouts.signal,
                kill_after: timeouts.kill_after,
                abandon_at: run.deadline,
            },
        };
        #[cfg(unix)]
        if self.replaces_process {
            return supervisor.exec(&spec.launch);
        }
        let (argv, stdin);
        if let Some((script, _)) = child.script {
            argv = Shell::for_hooks().hook(&run.settings.scripts[&script]);
            stdin = [self.stdin_of(script)];
            spec.launch.argv = &argv;
            spec.inputs = &stdin;
            if self.spare_folder.is_some() && folder.is_some_and(|folder| !folder.is_dir()) {
                spec.launch.folder = self.spare_folder.as_deref();
            }
        } else {
            spec.captures = PerStream::from_fn(|stream| self.capture(stream, spec.is_last));
            spec.limits.idle = timeouts.idle;
        }
        let folder = spec.launch.folder;
        supervisor.start(self.key, spec).map_err(|error| match folder {
            Some(folder) if !folder.is_dir() => {
                io::Error::other(format!("its working folder {} is gone", folder.display()))
            }
            _ => error,
        })
    }

    pub(super) fn end_attempt(&mut self, stderr_tail: Vec<u8>) {
        self.stderr_tail = stderr_tail;
        self.gate_news.frees_place = self.run.settings.gates.limit.is_some();
        if let Some(permit) = &mut self.permit {
            permit.free_place();
        }
    }

    fn stdin_of(&self, script: Script) -> Input {
        match script.input() {
            ScriptInput::Empty => Input::Null,
            ScriptInput::StderrTail => Input::Given(self.stderr_tail.as_slice().into()),
            ScriptInput::Whole(stream) => {
                self.captured.kept[stream].clone().map_or(Input::Null, Input::Given)
            }
        }
    }

    /// Every variable is named, so that none is inherited from an outer `retry`.
    fn environment<'a>(
        &self,
        env: &'a [(OsString, Option<OsString>)],
        subject: Option<&LastResult>,
    ) -> Vec<(&'a OsStr, Option<OsString>)> {
        fn text(value: Option<impl ToString>) -> Option<OsString> {
            value.map(|value| value.to_string().into())
        }
        let run = &self.run;
        let ours = [
            ("RETRY_ID", text(Some(&self.id))),
            ("RETRY_ATTEMPT", text(Some(run.history.attempts).filter(|&number| number > 0))),
            ("RETRY_MAX_ATTEMPTS", text(run.settings.policy.max_attempts(&run.history))),
            ("RETRY_LAST_EXIT", text(run.last.as_ref().map(|last| last.exit_code))),
            (
                "RETRY_REMAINING_MS",
                text(run.remaining(Instant::now()).map(|left| left.as_millis())),
            ),
            ("RETRY_ITEM", self.item.clone()),
            ("RETRY_EXIT", text(subject.map(|subject| subject.exit_code))),
            ("RETRY_REASON", text(subject.map(|subject| &subject.reason))),
        ];
        let tasks = env.iter().filter(|(name, _)| ours.iter().all(|(our, _)| name != our));
        let tasks: Vec<_> = tasks.map(|(name, value)| (name.as_os_str(), value.clone())).collect();
        ours.into_iter().map(|(name, value)| (OsStr::new(name), value)).chain(tasks).collect()
    }

    fn capture(&self, stream: Stream, is_last: bool) -> CaptureConfig {
        let (settings, policy) = (&self.run.settings, &self.run.settings.policy);
        let route = match (self.output, stream) {
            (Output::Recorded { echo: false }, _) => Route::Nowhere,
            (Output::Recorded { echo: true }, _) | (_, Stream::Stderr) => {
                Route::Live(Stream::Stderr)
            }
            (Output::Returned, _) => Route::Held,
            (Output::HeldUntilLast, _) if !is_last => Route::Held,
            _ => Route::Live(Stream::Stdout),
        };
        let is_recorded = matches!(self.output, Output::Recorded { .. });
        let tail = match stream {
            _ if is_recorded => Some(RECORDED),
            _ if policy.filter.retry_on_transient => Some(transient::RECENT_BYTES.max(STDERR_TAIL)),
            Stream::Stderr if settings.needs(ScriptInput::StderrTail) => Some(STDERR_TAIL),
            _ => None,
        };
        let keep = settings.needs(ScriptInput::Whole(stream));
        // What a script checks or the queue stores must not be laid out for a screen.
        let is_data = is_recorded || keep && stream == Stream::Stdout;
        let patterns = policy.patterns(stream).cloned().collect();
        CaptureConfig {
            route,
            keep,
            may_use_pty: !is_data,
            scanner: Scanner::new(patterns, policy.schedule.delay_patterns().cloned()),
            tail: tail.map(Tail::new),
            log: self.open_log(stream).transpose(),
        }
    }

    fn open_log(&self, stream: Stream) -> io::Result<Option<File>> {
        let Some(folder) = &self.run.settings.log_dir else { return Ok(None) };
        let create = |suffix: &str| {
            let path = folder.join(format!("{}.{suffix}", self.id));
            sys::private_file().write(true).create_new(true).open(path)
        };
        let attempt = self.run.history.attempts;
        if let (Some(item), 1, Stream::Stdout) = (&self.item, attempt, stream) {
            create("item")?.write_all(item.as_encoded_bytes())?;
        }
        create(&format!("{attempt}.{stream}")).map(Some)
    }
}
