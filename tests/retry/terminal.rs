//! On a real pseudo-terminal: prompts, keys, job control and what is drawn.

use std::os::unix::process::ExitStatusExt;

use crate::common::pty::{CTRL_BACKSLASH, CTRL_C, CTRL_Z};
use crate::common::{Sandbox, Signal};

const WAYS: [&str; 4] = [
    "retry",
    "retry --attempt-timeout 1h",
    "retry --idle-timeout 1h",
    "retry --retry-on-transient --retry-on-exit 1",
];
const BATCH: &str = "retry --each <(echo item)";

#[test]
fn a_password_prompt_works_from_a_script_and_from_a_prompt() {
    let ask = r#"sh -c 'exec </dev/tty; stty -echo; echo pass""word: >/dev/tty; read w; stty echo; echo "<$w>"'"#;
    for way in WAYS.into_iter().chain([BATCH]) {
        let line = format!("{way} -- {ask}; exit\n");
        let mut typed = Sandbox::new().prompt();
        typed.send(&line);
        for mut terminal in [Sandbox::new().terminal(&line), typed] {
            terminal.expect("password:");
            assert!(!terminal.send("secret\n").expect("<secret>").contains("secret"));
            assert!(terminal.finish().0.success());
        }
    }
}

#[test]
fn the_terminal_is_inherited_and_live() {
    let mut terminal =
        Sandbox::new().terminal("retry -qd 0 -c 'test -t 0 -a -t 1 -a -t 2; flaky 1'");
    assert_eq!(terminal.finish().1, "v1\r\nv2\r\n");
}

#[test]
fn ctrl_c_stops_a_loop() {
    for way in WAYS.into_iter().chain([BATCH]) {
        let sandbox = Sandbox::new();
        let mut terminal = sandbox
            .terminal(&format!("for i in 1 2; do {way} -d 0 -- hang pid; done; touch after"));
        sandbox.await_lines("pid", 1);
        let (status, _) = terminal.send(CTRL_C).finish();
        assert_eq!(status.signal(), Some(Signal::INT.as_raw()), "{way}");
        sandbox.sh("gone pid && wc -l <pid").stdout("1\n").no_file("after");
    }
}

#[test]
fn ctrl_c_during_a_last_hook_stops_a_loop() {
    for (hook, command) in [("success", "true"), ("give-up", "false"), ("failure", "false")] {
        let sandbox = Sandbox::new();
        let mut terminal = sandbox.terminal(&format!(
            "for i in 1 2; do retry -a 1 --on-{hook} 'hang pid' {command}; done"
        ));
        sandbox.await_lines("pid", 1);
        assert_eq!(terminal.send(CTRL_C).finish().0.signal(), Some(Signal::INT.as_raw()), "{hook}");
    }
}

#[test]
fn ctrl_c_just_as_an_attempt_fails_stops_a_loop() {
    let sandbox = Sandbox::new();
    let fail = "-c 'echo $PPID >retry; echo $$ >pid; kill -STOP $PPID; exit 1'";
    let mut terminal = sandbox.terminal(&format!("for i in 1 2; do retry {fail}; done"));
    sandbox.sh("await gone pid");
    terminal.send(CTRL_C).expect("^C");
    sandbox.sh("kill -CONT $(cat retry)");
    assert_eq!(terminal.finish().0.signal(), Some(Signal::INT.as_raw()));

    for _ in 0..200 {
        let mut terminal = sandbox.terminal("exec retry --forever -d 0 false");
        terminal.expect("failed");
        assert_eq!(terminal.send(CTRL_C).finish().0.signal(), Some(Signal::INT.as_raw()));
    }
}

/// A script that logs each signal of this name. It then sends USR1 through `retry`, which arrives
/// after anything that `retry` has sent, and ends the log.
fn count(name: &str, first: &str) -> String {
    format!(
        "trap '' {name}; hang pid </dev/null &>/dev/null &
         await test -s pid
         trap 'echo {name} >>log; kill -CONT $PPID; kill -USR1 $PPID' {name}
         trap 'echo end >>log; exit 9' USR1
         {first}; echo ready
         until wait; do :; done"
    )
}

#[test]
fn a_key_sends_exactly_one_signal() {
    for (key, name) in [(CTRL_C, "INT"), (CTRL_BACKSLASH, "QUIT")] {
        // `retry` is held still until the command has counted the terminal's signal, so that a
        // second one could not merge with it.
        let sandbox = Sandbox::new();
        sandbox.write("count", count(name, "kill -STOP $PPID"));
        let mut terminal = sandbox.terminal(&format!(
            "trap : {name}; retry --attempt-timeout 1h bash count; echo code $?"
        ));
        terminal.expect("ready");
        terminal.send(key).expect("code 9");
        assert_eq!(sandbox.read("log"), format!("{name}\nend\n"));
    }
}

/// `retry`, which is held up for a second as it enters or leaves the call that creates a child.
fn delayed_at(moment: &str) -> String {
    format!("strace -DD -o calls -e trace=clone -e inject=clone:delay_{moment}=1s retry")
}

#[test]
fn ctrl_c_just_before_the_command_starts_reaches_it() {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox.terminal(&format!("exec {} hang", delayed_at("enter")));
    sandbox.sh("await grep -qs clone calls").code(0);
    assert_eq!(terminal.send(CTRL_C).finish().0.signal(), Some(Signal::INT.as_raw()));
}

#[test]
fn ctrl_c_just_after_the_command_starts_reaches_it_once() {
    let sandbox = Sandbox::new();
    sandbox.write("count", count("INT", "true"));
    let mut terminal = sandbox.terminal(&format!("exec {} bash count", delayed_at("exit")));
    terminal.expect("ready");
    assert_eq!(terminal.send(CTRL_C).finish().0.code(), Some(9));
    assert_eq!(sandbox.read("log"), "INT\nend\n");
}

#[test]
fn ctrl_c_reaches_a_child_in_another_session() {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox.terminal("retry -- setsid -fw hang pid");
    sandbox.await_lines("pid", 1);
    terminal.send(CTRL_C).finish();
    sandbox.sh("gone pid").code(0);
}

#[test]
fn ctrl_c_ends_a_wait() {
    let mut terminal = Sandbox::new().terminal("for i in 1 2; do retry -d 1h false; done");
    terminal.expect("next attempt in");
    let (status, last) = terminal.send(CTRL_C).finish();
    assert_eq!(status.signal(), Some(Signal::INT.as_raw()));
    assert!(last.ends_with("\r\x1b[K"), "the countdown was left behind: {last:?}");
}

#[test]
fn closing_the_terminal_ends_the_command() {
    let sandbox = Sandbox::new();
    let mut terminal = sandbox.terminal("exec retry -d 0 hang pid");
    sandbox.await_lines("pid", 1);
    terminal.hang_up();
    assert_eq!(terminal.finish().0.signal(), Some(Signal::HUP.as_raw()));
    sandbox.sh("gone pid").code(0);
}

#[test]
fn ctrl_z_and_fg_work() {
    for way in WAYS.into_iter().chain([BATCH]) {
        let sandbox = Sandbox::new();
        let mut terminal = sandbox.prompt();
        terminal.send(&format!("{way} -c 'echo $$ >pid; read w </dev/tty; echo \"<$w>\"'\n"));
        sandbox.await_lines("pid", 1);
        terminal.send(CTRL_Z).expect("Stopped");
        terminal.expect("prompt>");
        sandbox.sh("await grep -q stopped /proc/$(cat pid)/status").code(0);
        terminal.send("fg\nback\n").expect("<back>");
        terminal.expect("prompt>");
        terminal.send("echo code $?\n").expect("code 0");
    }
}

#[test]
fn a_pager_keeps_the_keyboard() {
    for way in WAYS {
        let mut terminal = Sandbox::new().prompt();
        terminal.send(&format!("{way} -qd 0 -c 'seq -f line%g 500; flaky 1' | less\n"));
        terminal.expect("line20");
        terminal.send("G").expect("v2");
        terminal.send("q").expect("prompt>");

        terminal.send(&format!("{way} --live -c 'seq -f row%g 500; await test -e go' | less\n"));
        terminal.expect("row20");
        terminal.send(" ").expect("row40");
        terminal.sandbox.write("go", "");
        terminal.send("q").expect("prompt>");
    }
}

#[test]
fn notices_have_colour_unless_it_is_turned_off() {
    let shown =
        |setting| Sandbox::new().terminal(&format!("{setting} retry -a 1 false")).finish().1;
    assert!(shown("").contains("\x1b["));
    for setting in ["NO_COLOR=1", "TERM=dumb"] {
        assert!(shown(setting).starts_with("retry: gave up"));
    }
}

#[test]
fn a_long_wait_counts_down() {
    let mut terminal = Sandbox::new().terminal("retry -d 100s false");
    terminal.expect("next attempt in ");
    let first = terminal.expect("\r\x1b[Kretry: next attempt in ");
    let seconds: u32 = first.trim_end_matches('s').parse().unwrap();
    assert!((40..=100).contains(&seconds), "{first}");
}

#[test]
fn a_batch_draws_its_progress_and_erases_it() {
    let sandbox = Sandbox::new();
    sandbox.write("list", "true\nfalse\ntest -e go\n");
    let mut terminal =
        sandbox.terminal("retry --each list -a 1 -c '[ \"$1\" = false ] && exit 1; await $1'");
    terminal.expect("[#############-------] 1 done, 1 failed, 0 waiting, ");
    terminal.expect(" left");
    sandbox.write("go", "");
    let (status, last) = terminal.finish();
    assert_eq!(status.code(), Some(123));
    let after_bar = last.rsplit("\r\x1b[K").next().unwrap();
    assert!(after_bar.contains("3 items: 2 succeeded, 1 failed") && !after_bar.contains("done"));
}

#[test]
fn progress_is_not_drawn_over_a_password_prompt() {
    // The wait is as long as several redraws.
    let script = format!("stty -echo; {BATCH} --initial-delay 300ms echo");
    assert_eq!(Sandbox::new().terminal(&script).finish().1, "item\r\n");
}
