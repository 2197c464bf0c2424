//! `--each`: items, the pool, and how a batch ends.

use crate::common::{Sandbox, Signal, sh, sh_timed};
use crate::volume::{SAVE_PEAK, assert_peak_under};

#[test]
fn the_item_replaces_the_braces_or_goes_last() {
    sh("seq 2 | retry --each - -j 1 echo a").code(0).stdout("a 1\na 2\n").stderr("");
    sh("seq 2 | retry --each - --jobs 1 echo {}-{} z").stdout("1-1 z\n2-2 z\n");
    sh("echo x | retry --each - -c 'echo $1 $RETRY_ITEM {}'").stdout("x x {}\n");
    sh("echo x | retry --each - sh -c 'echo $1'").stdout("x\n");
    sh("retry --each /dev/null false").code(0).stderr("");
}

#[test]
fn items_and_arguments_arrive_intact() {
    let ran = sh(
        r#"printf 'p q\0 it\047s\n\0\377\0' | retry --each - --null -j 1 printf '<%s>' '' $'\xfe' >out"#,
    );
    let wanted = b"<><\xfe><p q><><\xfe>< it's\n><><\xfe><\xff>";
    ran.same("out", &ran.sandbox.bytes("out")[..], wanted);
}

#[test]
fn an_item_is_never_run_by_a_shell() {
    let item = "echo '$(touch ran); touch ran' | retry --each -";
    sh(&format!(r#"{item} --on-success 'echo "$RETRY_ITEM"' -c 'echo "$1"'"#))
        .stdout("$(touch ran); touch ran\n")
        .stderr("$(touch ran); touch ran\n")
        .no_file("ran");
    for command in ["sh -c 'echo {}'", "env bash -ec 'echo {}'", "sh -c"] {
        sh(&format!("{item} {command}")).code(125).stderr_has("$1").no_file("ran");
    }
}

#[test]
fn an_untidy_list_gives_the_same_items() {
    let utf16 = "\u{feff}a\r\nb é\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for list in ["\u{feff}a\r\n\r\nb é\r\n".into(), "\n  a\t\n \nb é".into(), utf16] {
        let list: Vec<u8> = list;
        Sandbox::new()
            .write("list", list)
            .sh("retry --each list -j 1 printf '<%s>'")
            .stdout("<a><b é>");
    }
}

#[test]
fn a_line_that_names_a_file_is_taken_as_it_stands() {
    sh(r"mkdir d; touch d/a 'd/a ' $'d/a\r' $'d/a\rb' b; find d -name 'a?*' | retry --each - rm; ls b d")
        .stdout("b\n\nd:\na\n");
}

#[test]
fn braces_in_a_script_that_ignores_its_item_are_refused() {
    for script in ["date > {}.res", "awk '{print $1}' {} > {}.res"] {
        Sandbox::new()
            .env("S", script)
            .sh("seq 2 | retry --each - -c \"$S\"")
            .code(125)
            .stderr_has("$1")
            .no_file("{}.res");
    }
    for script in [
        r#"find "$1" -prune -exec echo {} \;"#,
        "for x; do echo $x; done # {}",
        r#": "it's {}"; echo ${1}"#,
    ] {
        Sandbox::new().env("S", script).sh("echo . | retry --each - -c \"$S\"").stdout(".\n");
    }
}

#[test]
fn an_item_that_makes_the_arguments_too_long_fails_alone() {
    sh("{ echo a; printf %0100000d 0; echo; echo b; } | retry --each - -j 1 echo {}{}")
        .code(123)
        .stdout("aa\nbb\n")
        .stderr_has("item 2: cannot run echo: Argument list too long");
}

#[test]
fn a_line_that_cannot_be_an_argument_is_explained() {
    sh("{ echo a; printf %0200000d 0; echo; echo b; } >list; retry --each list --failed-to again echo")
        .code(125)
        .stdout("a\n")
        .stderr_has("item 2 is too long")
        .then("tail -n +2 list | cmp - again")
        .code(0);
    sh(r"printf 'a\0b\0' | retry --each - echo").code(125).stderr_has("-0");
}

#[test]
fn items_get_no_stdin_and_start_as_they_arrive() {
    sh("{ echo a; await test -e a; echo b; } | retry --each - -c 'cat; touch $1'")
        .code(0)
        .stdout("")
        .file("b", "");
}

#[test]
fn each_item_has_its_own_retries_and_hooks() {
    sh("printf '0\n\n1\n9\n' | retry --each - -a 2 -d 0 --keep-order --on-give-up 'echo $RETRY_ITEM >>lost' flaky")
        .code(123)
        .stdout("v1\nv2\nv2\n")
        .file("lost", "9\n")
        .stderr_has("item 3: attempt 1/2 failed")
        .stderr_has("3 items: 2 succeeded, 1 failed; 2 retried\n");
}

#[test]
fn the_end_says_which_items_gave_up_and_why() {
    sh("seq -f secret%g 60 | retry --each - -a 1 -c 'case $1 in *t7) exit 3 ;; *[24680]) exit 22 ;; esac'")
        .stderr_has("items 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40 and 10 others gave up: exit 22; no retries left")
        .stderr_has("item 7 gave up: exit 3; no")
        .stderr_lacks("secret");
}

#[test]
fn repeated_notices_are_summed_up() {
    let batch = "seq 200 | retry --each - -j 1 -d 0 -c '[ $RETRY_ATTEMPT = 2 ] || exit 22'";
    let ran = sh(&format!("{batch} 2>err; wc -l <err >lines; cat err >&2"));
    ran.stderr_has("item 1: attempt 1/4 failed (exit 22)")
        .stderr_has(" x attempt failed (exit 22)")
        .stderr_has(" x succeeded on a retry")
        .stderr_has("200 retried");
    ran.check(ran.sandbox.read("lines").trim().parse::<u32>().unwrap() < 40, "a few lines");
    ran.then(&batch.replace("-j 1", "-v"))
        .stderr_has("item 200 (200): attempt 1/4 failed")
        .stderr_lacks("more notices");
}

#[test]
fn only_verbose_notices_show_the_item() {
    sh("echo secret | retry --each - -a 1 false").stderr_has("item 1:").stderr_lacks("secret");
    sh("echo secret | retry --each - -va 1 false").stderr_has("item 1 (secret):");
    sh("echo secret | retry --each - -qa 1 false").stderr("");
}

#[test]
fn the_exit_code_does_not_count_failures() {
    sh("seq 256 | retry --each - -qa 1 false").code(123);
}

#[test]
fn the_pool_is_filled_and_never_exceeded() {
    let ran =
        sh("seq 12 | retry --each - -j 3 -c 'echo + >>log; await has-lines 3 log; echo - >>log'");
    assert_eq!(crate::gates::most_at_once(&ran.code(0).sandbox), 3);
}

#[test]
fn a_waiting_item_holds_no_place() {
    Sandbox::new().spawn("printf '9\n0\n' | retry --each - -j 1 -d 1h flaky").await_stdout("v1");
}

#[test]
fn thousands_wait_with_few_descriptors() {
    let sandbox = Sandbox::new();
    let job = sandbox.spawn(
        "seq 2000 >list; ulimit -n 128
         exec retry --each list -v -j 99 -d 1h --retry-on-stderr . --failed-to again cat 2>err",
    );
    sandbox.await_text("err", "item 2000 (2000): attempt 1/4 failed (exit 1)");
    job.signal(Signal::TERM);
    job.wait().killed_by(Signal::TERM).then("sort -n again | cmp - list").code(0);
    assert!(!sandbox.read("err").contains("Too many open files"));
}

#[test]
fn an_endless_list_is_read_only_as_needed() {
    let sandbox = Sandbox::new();
    let job = sandbox.spawn("exec retry --each - --initial-delay 1h --events events true < <(yes)");
    // It sleeps for good once input has paused.
    sandbox
        .sh(&format!(
            r#"p=/proc/{}; await test -e events
               until before=$(cat $p/status); sleep 0.1; [ "$before" = "$(cat $p/status)" ]; do :; done
               grep VmHWM $p/status | tr -dc 0-9 >peak"#,
            job.pid()
        ))
        .code(0);
    assert_peak_under(32, &sandbox);
}

#[test]
fn output_that_waits_its_turn_takes_little_memory() {
    let ran = sh(&format!(
        "seq 60 | retry --each - -j 2 --keep-order --on-success '{SAVE_PEAK}' -c \
             'if [ $1 = 1 ]; then await test -e 60; fi; head -c 900000 /dev/zero; touch $1' | wc -c"
    ));
    assert_peak_under(32, &ran.stdout("54000000\n").sandbox);
}

#[test]
fn output_comes_as_finished_or_in_order() {
    let second_first = "-c 'if [ $1 = 1 ]; then await grep -q \\\"finished events; fi; echo $1'";
    sh(&format!("seq 2 | retry --each - -j 2 --events events {second_first}")).stdout("2\n1\n");
    sh(&format!("seq 2 | retry --each - -j 2 --events events --keep-order {second_first}"))
        .stdout("1\n2\n");
}

#[test]
fn each_output_is_whole_whatever_the_spool_holds() {
    for limit in ["4GiB", "1MB", "0"] {
        let batch = format!("seq 8 | retry -q --each - -j 4 --spool-limit {limit}");
        let items = "-c 'head -$(($1 % 2 * 900000 + 9)) < <(yes $1)' | uniq -c";
        let wanted: String = (1..=8).map(|n| format!("{:7} {n}\n", n % 2 * 900_000 + 9)).collect();
        sh(&format!("{batch} {items} | sort -k 2")).stdout(&wanted);
        sh(&format!("{batch} --keep-order {items}")).stdout(&wanted);
    }
}

#[test]
fn an_item_that_others_wait_for_gets_its_retry() {
    // The first item fails, and the second then stands still with the only place, or as the probe.
    for places in [
        "-j 1",
        "-j 2 --concurrency-limit x=1",
        "-j 1 --concurrency-limit x=1",
        "-j 1 --circuit x --circuit-threshold 1 --circuit-cooldown 0",
    ] {
        sh(&format!(
            "seq 3 | retry --each - {places} -d 100ms --keep-order --spool-limit 1kB -c \
                 '[ $1$RETRY_ATTEMPT != 11 ]; head -99999 < <(yes $1)' | uniq"
        ))
        .stdout("1\n2\n3\n");
    }
}

#[test]
fn live_output_is_not_held() {
    Sandbox::new().spawn("echo x | retry --each - --live -c 'echo $1; hang'").await_stdout("x");
}

#[test]
fn fail_fast_starts_nothing_more() {
    sh("printf '0\n9\n0\n00\n' >list; retry --each list -j 1 -a 1 --fail-fast --failed-to again flaky")
        .code(123)
        .runs(2)
        .file("again", "9\n0\n00\n");
}

#[test]
fn fail_fast_does_not_wait_for_the_alert() {
    sh("seq 3 >list; retry --each list -j 2 -a 1 --fail-fast --events events \
            --on-give-up 'touch alerting; await grep -q \\\"finished events' \
            -c 'echo >>runs; await has-lines 2 runs; [ $1 != 1 ]; await test -e alerting'")
    .code(123)
    .runs(2);
}

#[test]
fn the_failed_list_is_replaced_whole_and_may_be_the_input() {
    sh("seq 4 >list; retry --each list -j 1 -a 1 --failed-to list -c 'cmp list <(seq 4); (($1 % 2))'")
        .file("list", "2\n4\n")
        .then("retry --each list --failed-to list true; ls -A")
        .stdout("list\n")
        .file("list", "");
    sh(r"printf 'a\nb\0' | retry --each - -0 -a 1 --failed-to again false").file("again", "a\nb\0");
}

#[test]
fn the_failed_list_keeps_its_link_and_its_mode() {
    sh("touch real; chmod 666 real; ln -s real link; umask 077
        echo x | retry --each - -qa 1 --failed-to link false; stat -c %a real; readlink link")
    .stdout("666\nreal\n")
    .file("real", "x\n");
}

#[test]
fn a_signal_ends_every_item_and_loses_none() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = Sandbox::new();
        let job = sandbox.spawn(
            "seq 9999 >list; exec retry --each list -j 3 -d 1h --failed-to list -c \
                 'case $1 in 1) ;; 2) false ;; *) setsid -fw hang pids ;; esac'",
        );
        sandbox.await_lines("pids", 3);
        job.signal(signal);
        job.wait()
            .killed_by(signal)
            .then("gone pids && sort -n list | cmp - <(seq 2 9999)")
            .code(0);
    }
}

#[test]
fn a_list_from_a_pipe_is_said_to_be_partial() {
    sh("retry --each - -j 1 -a 1 --fail-fast --failed-to again false < <(seq 2; hang)")
        .code(123)
        .file("again", "1\n2\n")
        .stderr_has("only the items already read");
}

#[test]
fn the_total_timeout_bounds_the_batch() {
    sh("seq 5 >list; retry --each list -j 2 --total-timeout 50ms --failed-to again -c hang")
        .code(124)
        .then("sort again | cmp - list")
        .code(0);
    sh("retry --each - --total-timeout 50ms true < <(hang)").code(124);
}

#[test]
fn a_timeout_ends_only_its_own_items_tree() {
    sh_timed(
        "seq 2 | retry --each - -j 2 -a 1 --attempt-timeout $LIMIT -c '
             ($CLEAR_ENV SANDBOX=$SANDBOX setsid $(type -P hang) pid$1 &); await test -s pid1 -a -s pid2
             if [ $1 = 1 ]; then await grep -q success events; touch ready; hang; fi' --events events",
    )
    .code(123)
    .then("gone pid1 && ! gone pid2")
    .code(0);
}

#[test]
fn a_missing_program_stops_the_batch_unless_it_is_the_item() {
    let ran = sh("seq 99 | retry --each - -j 1 no-such-program");
    ran.code(127).same("the notices", ran.err.matches("not found").count(), 1);
    sh("printf 'no-such-program\necho\n' | retry --each - -j 1 {} hi").code(123).stdout("hi\n");
}

#[test]
fn a_batch_stops_when_its_output_cannot_be_delivered() {
    sh("retry --each - echo < <(yes) | head -1; exit $PIPESTATUS").code(141).stdout("y\n");
    sh("retry --each - echo < <(yes) >/dev/full").code(125);
}

#[test]
fn items_get_the_descriptor_limit_that_we_were_given() {
    sh("ulimit -Sn 64; echo x | retry --each - -j 50 -c 'ulimit -Sn'").stdout("64\n").stderr("");
}
