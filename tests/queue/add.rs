//! What `add` stores, and that a worker runs exactly that.

use crate::fixture::Queue;

#[test]
fn arguments_arrive_byte_for_byte() {
    let queue = Queue::new();
    queue.add(r#"-- printf '<%s>' 'p q' '' "it's" $'\xff' $'a\nb' '{}' '?' --db ''"#);
    queue.drain();
    queue.sh("retry-queue logs 1 >out").code(0);
    assert_eq!(queue.bytes("out"), b"<p q><><it's><\xff><a\nb><{}><?><--db><>");
    assert_eq!(queue.story(1), "succeeded: success");
    queue.check_counts();
}

#[test]
fn a_job_runs_in_the_folder_where_it_was_added() {
    let queue = Queue::new();
    queue.sh(r"mkdir $'a \xff'; cd a*; retry-queue add -- sh -c 'touch here'").code(0);
    queue.sh(r"cd a*; retry-queue add -- printenv PWD").code(0);
    queue.sh("cd /; retry-queue work --drain").code(0);
    queue.sh(r#"cd a*; test -e here && [ "$(retry-queue logs 2)" = "$(pwd -P)" ]"#).code(0);
}

#[test]
fn a_job_follows_the_symlink_by_which_it_was_added() {
    let queue = Queue::new();
    queue.sh("mkdir v1 v2; ln -s v1 current; cd current; retry-queue add -a 1 touch here").code(0);
    queue.sh("ln -sfn v2 current; rmdir v1; retry-queue work --drain").file("v2/here", "");
    // A program that changes folder leaves `PWD` behind.
    queue.sh("env -C v2 retry-queue add --now touch there").code(0).file("v2/there", "");
}

#[test]
fn another_folder_can_be_chosen() {
    let queue = Queue::new();
    queue.sh("mkdir near; retry-queue add --cwd near touch here").code(0).stderr_lacks("--cwd");
    queue.sh("retry-queue add --cwd $PWD/later touch here").code(0).stderr_has("will need it");
    let ran = queue.sh("mkdir later; cd /; retry-queue work --drain");
    ran.file("near/here", "").file("later/here", "");
}

#[test]
fn a_folder_that_is_gone_is_named_and_hooks_run_in_an_empty_one() {
    let queue = Queue::new();
    let hook = "--on-give-up '{ stat -c %a .; ls -A; pwd >~/where; } >~/work/hook'";
    queue.sh(&format!("mkdir old; cd old; retry-queue add -a 2 -d 0 {hook} true; rmdir ../old"));
    queue.drain();
    assert_eq!(queue.story(1), "failed: not_started not_started");
    queue.sh("retry-queue wait 1").code(1).stderr_has("/old is gone").file("hook", "700\n");
    queue.sh("test -s ~/where && ! test -e $(cat ~/where)").code(0);
}

#[test]
fn only_the_named_variables_are_stored() {
    let queue = Queue::new();
    let add = r#"A=adder B=adder C=adder retry-queue add --env A --env $'D=x=\xff' --env E= \
        -c 'echo "$A $B ${C-unset} ${E-unset}."; [ "$D" = $(printf "x=\377") ]'"#;
    queue.sh(add).code(0);
    queue.sh("A=worker B=worker E=worker retry-queue work --drain").code(0);
    queue.sh("retry-queue wait 1 && retry-queue logs 1").stdout("adder worker unset .\n");
    let shown = queue.sh("retry-queue show 1; retry-queue show 1 --json");
    shown.stdout_has("--env A").check(!shown.out.contains("adder"), "no stored value");
}

#[test]
fn bad_usage_stores_nothing() {
    let queue = Queue::new();
    for (words, cause) in [
        ("", "command"),
        ("--env UNSET true", "UNSET is not set"),
        ("--env =x true", "needs a name"),
        ("--stdin missing true", "missing"),
        ("--stdin /dev/zero true", "64 MiB"),
        ("--stdin - --each - true", "both read stdin"),
        ("--name '' true", "255 bytes"),
        ("--key $(printf %0256d 0) true", "255 bytes"),
        ("--key k --each - true", "{}"),
        ("--now --at 1m true", "--at"),
        ("--now --each - true", "--each"),
        ("--cron '* * * * *' --jitter full true", "--jitter"),
        ("--cron nonsense true", "five fields"),
        ("--cron '0 0 30 2 *' true", "never comes"),
        ("--concurrency-limit x=1 --when-full reject true", "waits for a place"),
        ("--cwd missing true", "not a folder"),
        ("--timeout 1s true", "--attempt-timeout"),
    ] {
        queue.sh(&format!("retry-queue add {words}")).code(125).stdout("").stderr_has(cause);
    }
    queue.sh("retry-queue list").stdout("no jobs\n");
}

#[test]
fn a_key_is_held_until_its_job_ends() {
    let queue = Queue::new();
    let first = queue.add("--key k -c 'touch started; await test -e go'");
    assert_eq!(queue.add("--key k --name other false"), first);
    // Neither case nor padding may be folded, as MySQL's collations would.
    assert_eq!([queue.add("--key K true"), queue.add("--key 'k ' true")], [2, 3]);
    let worker = queue.worker("--drain");
    queue.await_file("started");
    assert_eq!(queue.add("--key k false"), first);
    queue.write("go", "");
    worker.wait().code(0);
    assert_eq!(queue.add("--key k true"), 4);
}

#[test]
fn adders_that_race_for_a_key_in_an_empty_database_all_get_one_job() {
    let queue = Queue::without_tables();
    let adders: Vec<_> =
        (0..12).map(|_| queue.spawn("await test -e go; retry-queue add -q --key k true")).collect();
    queue.write("go", "");
    adders.into_iter().for_each(|adder| _ = adder.wait().code(0).stdout("1\n").stderr(""));
    assert_eq!(queue.sql("SELECT id FROM retry_jobs"), ["1"]);
    assert_eq!(queue.sql("SELECT version FROM retry_queue"), ["3"]);
}

#[test]
fn adders_that_race_get_ids_of_their_own() {
    let queue = Queue::new();
    let race =
        "for _ in 1 2 3 4 5 6; do seq 50 | retry-queue add -q --each - true >>ids & done; wait";
    queue.sh(race).stderr("").then("seq 300 | cmp - <(sort -n ids)").code(0);
    queue.check_counts();
}

#[test]
fn each_item_becomes_a_job() {
    let queue = Queue::new();
    queue.write("items", b"\xef\xbb\xbfa b\r\n\n$(x)\n").write("nulls", b"c\nd\0\xff\0");
    queue.sh("retry-queue add --each items -- printf '<%s>' x{}").stdout("1\n2\n");
    queue.sh(r#"retry-queue add --each nulls -0 -c 'printf "<%s=%s>" "$1" "$RETRY_ITEM"'"#).code(0);
    queue.sh("echo e | retry-queue add --each - printf '<%s>'").stdout("5\n");
    queue.drain();
    queue.sh("for id in 1 2 3 4 5; do retry-queue logs $id; done >out");
    assert_eq!(queue.bytes("out"), b"<xa b><x$(x)><c\nd=c\nd><\xff=\xff><e>");
}

#[test]
fn items_can_have_keys() {
    let queue = Queue::new();
    let add =
        |items| queue.sh(&format!("printf '{items}' | retry-queue add --each - --key k{{}} true"));
    add(r"a\nb\na\n").stdout("1\n2\n1\n");
    add(r"c\nb\n").stdout("3\n2\n");
    queue.check_counts();
}

#[test]
fn items_from_a_pipe_are_stored_as_they_arrive() {
    let queue = Queue::new();
    let adder =
        queue.spawn("{ echo a; await test -e go; echo b; } | retry-queue add --each - true");
    adder.await_stdout("1\n");
    assert_eq!(queue.story(1), "pending:");
    queue.write("go", "");
    adder.wait().code(0).stdout("1\n2\n");
}

#[test]
fn a_file_with_a_bad_line_adds_nothing() {
    let queue = Queue::new();
    let ran = queue.sh(r"{ seq 3000; printf 'a\0b\n'; } >items; retry-queue add --each items true");
    ran.code(125).stdout("").stderr_has("3001").then("retry-queue list").stdout("no jobs\n");
}

#[test]
fn an_id_that_cannot_be_printed_is_told_on_stderr() {
    let queue = Queue::new();
    queue.sh("retry-queue add true >/dev/full").code(125).stderr_has("job 1 is stored");
    assert_eq!(queue.story(1), "pending:");
}

#[test]
fn a_process_substitution_is_refused() {
    Queue::new().sh("retry-queue add cat <(echo hello)").code(125).stderr_has("save it to a file");
}
