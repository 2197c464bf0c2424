//! `retry` at a terminal of the test's own.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::{env, thread};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::sandbox::{Sandbox, program, wait_until};

tests![
    stdout_is_live_at_a_terminal,
    ctrl_c_reaches_the_command_once_and_cancels_the_run,
    ctrl_c_ends_the_whole_tree,
    ctrl_c_ends_a_wait,
];

struct Terminal {
    retry: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    screen: Arc<Mutex<Vec<u8>>>,
    _pty: Box<dyn MasterPty + Send>,
}

impl Terminal {
    fn start(sandbox: &Sandbox, line: &str) -> Self {
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let (mut reader, keyboard) =
            (pty.master.try_clone_reader().unwrap(), pty.master.take_writer().unwrap());
        let screen = Arc::<Mutex<Vec<u8>>>::default();
        let shown = screen.clone();
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                shown.lock().unwrap().extend(&bytes[..count]);
            }
        });
        let mut command =
            CommandBuilder::new(program(if cfg!(windows) { "child" } else { "retry" }));
        if cfg!(windows) {
            command.args(["prompt".into(), program("retry")]);
        }
        command.args(shlex::split(line).unwrap());
        command.cwd(sandbox.path(""));
        command.env("PATH", sandbox.search_path());
        Self {
            retry: pty.slave.spawn_command(command).unwrap(),
            keyboard,
            screen,
            _pty: pty.master,
        }
    }

    fn await_text(&self, text: &str) {
        wait_until(text, || String::from_utf8_lossy(&self.screen.lock().unwrap()).contains(text));
    }

    fn press_ctrl_c(&mut self) {
        // Wine's pseudo-console takes the bare byte for the end of input, and with Alt for the key.
        let is_wine = cfg!(windows) && env::var_os("WINEHOMEDIR").is_some();
        self.keyboard.write_all(if is_wine { b"\x1b\x03" } else { b"\x03" }).unwrap();
    }

    fn exit(&mut self) -> portable_pty::ExitStatus {
        wait_until("retry to end", || self.retry.try_wait().unwrap().is_some());
        self.retry.wait().unwrap()
    }

    #[track_caller]
    fn assert_interrupted(&mut self) {
        let exit = self.exit();
        assert!(
            exit.exit_code() == 0xC000_013A || exit.to_string().contains("Interrupt"),
            "{exit}"
        );
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.retry.try_wait() {
            let _ = self.retry.kill();
        }
    }
}

fn stdout_is_live_at_a_terminal() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, "--retry-on never child out:déjà await:seen");
    terminal.await_text("déjà");
    sandbox.write("seen", "");
    assert!(terminal.exit().success());
}

fn ctrl_c_reaches_the_command_once_and_cancels_the_run() {
    let sandbox = Sandbox::new();
    let line = "-d 0 --kill-after 1m --attempt-timeout 1m --on-failure 'child note:hook' child trap note:attempts await:cleaned exit:7";
    let mut terminal = Terminal::start(&sandbox, line);
    sandbox.await_file("attempts");
    terminal.press_ctrl_c();
    sandbox.await_file("interrupts");
    sandbox.write("cleaned", "");
    assert_eq!(terminal.exit().exit_code(), 7);
    assert_eq!(
        ["interrupts", "attempts", "hook"].map(|name| sandbox.read(name)),
        ["x\n", "x\n", ""]
    );
}

/// On Windows, also a process that handles it and goes on.
fn ctrl_c_ends_the_whole_tree() {
    let sandbox = Sandbox::new();
    let trap = if cfg!(windows) { "trap," } else { "" };
    let line = format!(
        "-d 0 --kill-after 200ms --attempt-timeout 1m child spawn:{trap}live:grandchild,hang await:grandchild note:attempts hang"
    );
    let mut terminal = Terminal::start(&sandbox, &line);
    wait_until("an attempt", || !sandbox.read("attempts").is_empty());
    terminal.press_ctrl_c();
    terminal.assert_interrupted();
    wait_until("the tree to end", || !sandbox.is_alive("grandchild"));
    assert_eq!(sandbox.read("attempts"), "x\n");
}

fn ctrl_c_ends_a_wait() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, "-d 1h child exit:1");
    terminal.await_text("failed");
    terminal.press_ctrl_c();
    terminal.assert_interrupted();
}
