//! What only Windows has: batch files, cmd, wide exit codes, and its own way to know a runner.

use std::fs;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;

use crate::sandbox::{AWKWARD, Sandbox, program, retry, run};

tests![
    exit_codes_keep_32_bits,
    a_batch_file_is_found_and_not_the_sh_script_beside_it,
    a_batch_file_gets_its_arguments_intact,
    an_item_that_a_batch_file_cannot_take_fails_alone,
    the_working_folder_is_not_searched,
    arguments_are_passed_on_as_they_were_typed,
    an_item_is_text_in_a_cmd_script,
    an_item_is_refused_where_a_shell_would_run_it,
    a_list_in_a_code_page_is_refused,
    another_shell_can_be_chosen,
    a_runners_log_is_live_and_a_capture_is_held,
    what_is_only_for_unix_says_so,
];

/// Gives `child` another name, in the sandbox's part of the path.
fn install(sandbox: &Sandbox, name: &str) -> PathBuf {
    let path = sandbox.path(&format!("bin/{name}.exe"));
    fs::create_dir_all(sandbox.path("bin")).unwrap();
    fs::copy(program("child"), &path).unwrap();
    path
}

/// As Node installs it.
fn with_npm() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("bin/npm", "#!/bin/sh\nexit 1\n");
    sandbox.write("bin/npm.cmd", "@child %*\r\n");
    sandbox
}

fn exit_codes_keep_32_bits() {
    retry("-a 2 -d 0 child exit:256").code(256).stderr_has("after 2 attempts (exit 256)");
    retry("--success-exit 0,3010 child exit:3010").code(0);
    retry("--until-fail child exit:259").code(0);
    for code in ["0xC0000005", "3221225477", "-1073741819"] {
        retry(&format!("--stop-on-exit {code} child exit:-1073741819"))
            .code(-1_073_741_819)
            .stderr_has("after 1 attempt (exit 0xC0000005)");
    }
}

fn a_batch_file_is_found_and_not_the_sh_script_beside_it() {
    let sandbox = with_npm();
    sandbox.run("-r 0 npm out:ci exit:3").code(3).stdout("ci\n");
    sandbox.run("bin/npm out:ci").code(0).stdout("ci\n");
    run(sandbox.retry("npm").env("PATHEXT", ".EXE")).code(127);
    sandbox.write("bin/deploy.sh", "#!/bin/sh\n");
    sandbox.run("bin/deploy.sh").code(126).stderr_has("put its interpreter before it");
}

fn a_batch_file_gets_its_arguments_intact() {
    let (sandbox, words) = (with_npm(), [&AWKWARD[..], &[""]].concat());
    assert_eq!(run(sandbox.retry("-r 0 npm args").args(&words)).code(0).arguments(), [words]);
    assert!(!sandbox.path("injected").exists());
}

fn an_item_that_a_batch_file_cannot_take_fails_alone() {
    let sandbox = with_npm();
    sandbox.write("list", format!("a\nchild note:injected\0{}\0b\0", "x".repeat(9000)));
    let ran = sandbox.run("--each list -0 -j 1 npm args").code(123).stdout("[\"b\"]\n");
    ran.stderr_has("has a line end").stderr_has("over 8191 characters");
}

fn the_working_folder_is_not_searched() {
    let sandbox = Sandbox::new();
    sandbox.write("build.cmd", "@child out:built\r\n");
    sandbox.run("build").code(127).stderr_has(r"write .\build");
    sandbox.run(r"'.\build'").code(0).stdout("built\n");
    sandbox.run("echo hello").code(127).stderr_has("it is built into cmd, so use -c");
}

fn arguments_are_passed_on_as_they_were_typed() {
    let line = r#"--name "a \" b\\"  cmd /c echo NAME="a b""#;
    run(Sandbox::new().retry("").raw_arg(line)).code(0).stdout("NAME=\"a b\"\r\n");
}

fn an_item_is_text_in_a_cmd_script() {
    let (sandbox, items) =
        (Sandbox::new(), ["a b", "a&child note:injected", "a|b>injected", "%PATH%"]);
    sandbox.write("list", items.join("\n"));
    let ran = sandbox.run(r#"--each list --keep-order -r 0 -c 'child args "!RETRY_ITEM!"'"#);
    assert_eq!(ran.code(0).arguments(), items.map(|item| [item]));
    assert!(!sandbox.path("injected").exists());
}

fn an_item_is_refused_where_a_shell_would_run_it() {
    let sandbox = Sandbox::new();
    sandbox.write("list", "a\n");
    for (line, fix) in [
        ("cmd /c echo {}", "!RETRY_ITEM!"),
        ("CMD.EXE /C echo", "!RETRY_ITEM!"),
        ("powershell -Command echo {}", "$env:RETRY_ITEM"),
        ("bash.exe -c 'echo {}'", "$1"),
        ("-c 'echo %retry_item%'", "!RETRY_ITEM!"),
        ("-c 'echo {}'", "!RETRY_ITEM!"),
        ("-c 'echo \"$1\"'", "!RETRY_ITEM!"),
        ("--on-success 'echo %RETRY_ITEM%' child args", "!RETRY_ITEM!"),
        ("-c 'echo a\necho b'", "join the lines with &&"),
    ] {
        sandbox.run(&format!("--each list {line}")).code(125).stdout("").stderr_has(fix);
    }
}

fn a_list_in_a_code_page_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("list", b"out:a\nout:caf\xe9\n");
    sandbox.run("--each list child").code(125).stdout("a\n").stderr_has("item 2 is not Unicode");
}

/// `child` stands in for each shell, and shows its arguments.
fn another_shell_can_be_chosen() {
    let sandbox = Sandbox::new();
    sandbox.write("list", "it's\n");
    let started_as = |name| {
        let shell = install(&sandbox, name);
        let mut command = sandbox.retry("--each list -c 'echo \"a b\"'");
        run(command.env("RETRY_SHELL", shell.file_stem().unwrap())).code(0).arguments().remove(0)
    };
    assert_eq!(started_as("bash"), ["-eo", "pipefail", "-c", "--", "echo \"a b\"", "bash", "it's"]);
    let script = "$ErrorActionPreference = 'Stop'\necho \"a b\"\nexit $LASTEXITCODE";
    assert_eq!(started_as("pwsh"), ["-NoProfile", "-NonInteractive", "-Command", script]);
    run(sandbox.retry("--on-failure x child").env("RETRY_SHELL", "none"))
        .code(125)
        .stderr_has("cannot find the shell none");
}

/// A runner makes two pipes for a step's shell. PowerShell (`CalculateIORedirection`) and bash hand
/// them on, except that they make a pipe of their own for each stream that a script captures.
fn a_runners_log_is_live_and_a_capture_is_held() {
    let sandbox = Sandbox::new();
    let (live, held) = ("1\n2\n", "2\n");
    for (runner, variable, task) in [
        ("Runner.Worker", "GITHUB_RUN_ID", ""),
        ("gitlab-runner-windows-amd64", "GITLAB_CI", ""),
        ("Agent.Worker", "TF_BUILD", "child pipe:both"),
    ] {
        let runner = install(&sandbox, runner);
        for (shell, stdout) in [("run", live), ("pipe", held), ("pipe:both", held)] {
            let line =
                format!("pipe:both {task} child {shell} retry -d 0 child 'out:#' fail-before:2");
            run(sandbox.command(&runner, &line).env(variable, "true")).code(0).stdout(stdout);
        }
    }
}

fn what_is_only_for_unix_says_so() {
    retry("--wait-for unix:socket").code(125).stderr_has("on Windows there is no probe for unix:");
}
