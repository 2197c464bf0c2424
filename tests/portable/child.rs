//! The command under test. Each argument is a step, such as `out:text` or `exit:3`. In a step, `#`
//! stands for the number of the attempt.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use crate::sandbox::wait_until;

pub fn main() -> ! {
    let words: Vec<_> = env::args().skip(1).collect();
    let attempt = env::var("RETRY_ATTEMPT").unwrap_or_default();
    for (place, word) in words.iter().enumerate() {
        let (word, rest) = (word.replace('#', &attempt), &words[place + 1..]);
        let (step, value) = word.split_once(':').unwrap_or((&word, ""));
        match step {
            "out" => println!("{value}"),
            "err" => eprintln!("{value}"),
            "env" => println!("{}", env::var(value).unwrap_or("unset".into())),
            "bytes" => io::stdout().write_all(&bytes(value.parse().unwrap())).unwrap(),
            "cat" => _ = io::copy(&mut io::stdin(), &mut io::stdout()).unwrap(),
            "read" => read_exactly(value.parse().unwrap()),
            "save" => _ = io::copy(&mut io::stdin(), &mut File::create(value).unwrap()).unwrap(),
            "note" => note(value),
            "await" => wait_until(value, || Path::new(value).exists()),
            "live" => live_as(value),
            "trap" => trap(),
            // Long enough for any test, and no longer, in case one fails to end it.
            "hang" => thread::sleep(Duration::from_secs(120)),
            "exit" => process::exit(value.parse().unwrap()),
            "fail-before" if attempt.parse::<u32>().unwrap() < value.parse().unwrap() => {
                process::exit(1)
            }
            "fail-before" => {}
            "spawn" => {
                drop(Command::new("child").args(value.split(',')).stdin(Stdio::null()).spawn())
            }
            // These take the remaining words.
            "run" => leave_as(Command::new(&rest[0]).args(&rest[1..]).status().unwrap()),
            "pipe" => relay(value, rest),
            "prompt" => prompt(rest),
            "args" => show(rest),
            // As a shell, it shows how it was started.
            _ if place == 0 && step.starts_with('-') => show(&words),
            _ => panic!("no step is called {word}"),
        }
        io::stdout().flush().unwrap();
    }
    process::exit(0)
}

/// Every value of a byte, in no period that a buffer's size shares.
pub fn bytes(count: usize) -> Vec<u8> {
    let period: Vec<_> = (0..=255).chain([0]).collect();
    let mut bytes = period.repeat(count / period.len() + 1);
    bytes.truncate(count);
    bytes
}

fn show(words: &[String]) -> ! {
    println!("{}", serde_json::to_string(words).unwrap());
    process::exit(0)
}

fn leave_as(status: process::ExitStatus) -> ! {
    process::exit(status.code().unwrap())
}

/// Adds a line to a file.
fn note(path: &str) {
    File::options().append(true).create(true).open(path).unwrap().write_all(b"x\n").unwrap();
}

/// Past the standard library's buffer, which would take more.
fn read_exactly(count: usize) {
    #[cfg(unix)]
    let stdin = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let stdin = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    let mut bytes = vec![0; count];
    File::from(stdin.unwrap()).read_exact(&mut bytes).unwrap();
    io::stdout().write_all(&bytes).unwrap();
}

/// Makes a file that is locked for as long as this process lives.
fn live_as(path: &str) {
    let file = File::create(format!("{path}.lock")).unwrap();
    file.lock().unwrap();
    std::mem::forget(file);
    fs::write(path, "").unwrap();
}

fn trap() {
    ctrlc::set_handler(|| note("interrupts")).unwrap();
}

/// Runs a command with a pipe of its own making as stdout, or as `both` streams, and copies it.
fn relay(streams: &str, command: &[String]) -> ! {
    let stderr = if streams == "both" { Stdio::piped() } else { Stdio::inherit() };
    let output = Command::new(&command[0]).args(&command[1..]).stderr(stderr).output().unwrap();
    io::stdout().write_all(&output.stdout).unwrap();
    io::stderr().write_all(&output.stderr).unwrap();
    leave_as(output.status)
}

/// Runs a command on the console as a Windows shell does. Wine gives a pseudo-console's first
/// process no streams.
fn prompt(command: &[String]) -> ! {
    ctrlc::set_handler(|| {}).unwrap();
    let open = |name| File::options().read(true).write(true).open(name).unwrap();
    let mut started = Command::new(&command[0]);
    started
        .args(&command[1..])
        .stdin(open("CONIN$"))
        .stdout(open("CONOUT$"))
        .stderr(open("CONOUT$"));
    leave_as(started.status().unwrap())
}
