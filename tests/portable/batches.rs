//! `--each`.

use std::io::Write;
use std::process::Stdio;

use crate::sandbox::{AWKWARD, Running, Sandbox, wait_until};

tests![
    items_arrive_intact_and_in_order,
    many_items_run_at_once,
    a_piped_list_is_read_as_it_arrives,
    the_failed_items_may_replace_the_list,
    a_killed_batch_resumes,
];

fn items_arrive_intact_and_in_order() {
    let sandbox = Sandbox::new();
    sandbox.write("list", AWKWARD.join("\r\n"));
    let ran = sandbox.run("--each list -j 4 --keep-order child args {} x{}").code(0);
    assert_eq!(ran.arguments(), AWKWARD.map(|item| [item.into(), format!("x{item}")]));
}

/// Windows waits for no more than 64 things in one call, and each item is three.
fn many_items_run_at_once() {
    let sandbox = Sandbox::new();
    sandbox.write("list", "out:done\n".repeat(45));
    let running = sandbox.start("--each list -j 45 --idle-timeout 2m child note:started await:go");
    wait_until("every item", || sandbox.read("started").lines().count() == 45);
    sandbox.write("go", "");
    running.finish().code(0).stdout(&"done\n".repeat(45));
}

fn a_piped_list_is_read_as_it_arrives() {
    let sandbox = Sandbox::new();
    let mut running = Running::start(sandbox.retry("--each - child note:{}").stdin(Stdio::piped()));
    for item in ["first", "second"] {
        writeln!(running.0.stdin.as_ref().unwrap(), "{item}").unwrap();
        sandbox.await_file(item);
    }
    running.0.stdin = None;
    running.finish().code(0);
}

fn the_failed_items_may_replace_the_list() {
    let sandbox = Sandbox::new();
    sandbox.write("list", "out:a\nexit:2\nfail-before:2\nexit:3\n");
    let ran = sandbox.run("--each list -j 1 -a 2 -d 0 --failed-to list child");
    ran.code(123).stdout("a\n").stderr_has("4 items: 2 succeeded, 2 failed");
    assert_eq!(sandbox.read("list"), "exit:2\nexit:3\n");
    sandbox.run("--each list -r 0 --failed-to /dev/null child").code(123);
}

fn a_killed_batch_resumes() {
    let sandbox = Sandbox::new();
    sandbox.write("list", "note:first\nawait:go\nnote:last\n");
    let line = "--each list -j 1 --resume done child";
    let mut running = sandbox.start(line);
    wait_until("the first item", || sandbox.read("done") == "note:first\n");
    sandbox.run(line).code(125).stderr_has("another batch is using it");
    running.0.kill().unwrap();
    running.await_exit();
    sandbox.write("go", "");
    sandbox.run(line).code(0);
    assert_eq!([sandbox.read("first"), sandbox.read("last")], ["x\n", "x\n"]);
}
