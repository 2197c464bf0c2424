//! Streams of any size and shape, through the real program.

use std::io::{Write, pipe};
use std::thread;

use crate::common::{Sandbox, sh};

/// Sizes cluster where the program changes its method: a page, 64 KiB and 1 MiB.
fn size(random: &mut fastrand::Rng) -> usize {
    let near = random.choice([0, 4096, 64 << 10, 1 << 20, 3 << 20]).unwrap();
    if random.bool() { random.usize(..=near) } else { (near + random.usize(..5)).saturating_sub(2) }
}

fn bytes(random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = vec![0; size(random)];
    random.fill(&mut bytes);
    bytes
}

#[test]
fn each_attempt_reads_a_prefix_and_the_reader_gets_the_last_output() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (sandbox, input, attempts) = (Sandbox::new(), bytes(&mut random), random.usize(1..=4));
        let mut wanted = Vec::new();
        for attempt in 1..=attempts {
            let (reads, output) = (size(&mut random), bytes(&mut random));
            let [inward, outward] = [(); 2].map(|()| random.usize(500..200_000));
            let mut steps = [
                format!("dd bs={inward} count={reads} iflag=count_bytes,fullblock >in{attempt}"),
                format!("dd bs={outward} <out{attempt}"),
            ];
            random.shuffle(&mut steps);
            sandbox.write(&format!("step{attempt}"), steps.join("\n"));
            sandbox.write(&format!("out{attempt}"), &output);
            wanted.push((reads.min(input.len()), output));
        }
        let options =
            random.choice(["", "--stop-on-stdout '^never this$'", "--log-dir logs"]).unwrap();
        let sink = random.choice([">got", ">>got", "| dd bs=3000 >got"]).unwrap();
        // Without `tee(2)` only a pipe of its own is replayed, and that is read ahead.
        let source = if cfg!(like_macos) { "< <(cat)" } else { "" };
        let script = format!(
            "set -o pipefail; retry -a 4 -d 0 {options} -c '. ./step$RETRY_ATTEMPT; [ $RETRY_ATTEMPT = {attempts} ]' {source} {sink} &&
             cat >rest # seed {seed}"
        );

        let (theirs, mut ours) = pipe().unwrap();
        let job = sandbox.spawn_with(&script, |sh| _ = sh.stdin(theirs));
        let sent = input.clone();
        thread::spawn(move || {
            let mut rest = &sent[..];
            while !rest.is_empty() {
                let most = 1 << random.usize(..18);
                let chunk = rest.split_off(..random.usize(1..=most).min(rest.len())).unwrap();
                ours.write_all(chunk).unwrap();
            }
        });
        let ran = job.wait();

        ran.code(0).check(sandbox.bytes("got") == wanted[attempts - 1].1, "the last output");
        for ((reads, _), attempt) in wanted.iter().zip(1..) {
            ran.check(sandbox.bytes(&format!("in{attempt}")) == input[..*reads], "a prefix");
        }
        let (most, rest) =
            (wanted.iter().map(|(reads, _)| *reads).max().unwrap(), sandbox.bytes("rest"));
        ran.check(cfg!(like_macos) || rest == input[most..], "no unread byte to be taken");
    }
}

/// A hook that saves our peak memory in kB, in the file `peak`.
pub const SAVE_PEAK: &str = "grep VmHWM /proc/$PPID/status | tr -dc 0-9 >peak";

#[track_caller]
pub fn assert_peak_under(mebibytes: u64, sandbox: &Sandbox) {
    let peak: u64 = sandbox.read("peak").parse().unwrap();
    assert!(peak < mebibytes << 10, "the peak was {peak} kB");
}

#[test]
fn large_streams_pass_intact_in_flat_memory() {
    let ran = sh(&format!(
        r#"head -c 1000000 /dev/urandom >block
           data() {{ cat $(yes block | head -200); }}; export -f data
           data | retry -qd 0 --retry-on-stdout 'no such text' --retry-on-stderr 'nor this one' \
                   --on-success '{SAVE_PEAK}' -c 'data >&2 & cat; wait' \
               2> >(cmp - <(data) && echo same >err || echo differs >err) | cmp - <(data) &&
           await test -s err"#
    ));
    assert_peak_under(16, &ran.code(0).file("err", "same\n").sandbox);
}

#[test]
fn one_endless_line_is_searched_in_flat_memory() {
    let ran = sh(&format!(
        "retry --until-stdout needle --on-success '{SAVE_PEAK}' \
             -c 'head -c 60000000 /dev/zero; echo needle' >/dev/null"
    ));
    assert_peak_under(16, &ran.code(0).sandbox);
}

#[test]
fn a_large_watched_stream_reaches_a_quick_or_a_slow_pipe_once_and_is_all_searched() {
    for reader in ["cat", "dd bs=700 status=none"] {
        sh(&format!(
            "set -o pipefail; seq 3000000 >sent
             retry -a 1 --until-stderr '^3000000$' --log-dir logs -c 'cat sent >&2' 2>&1 | {reader} >got &&
             cmp sent got && cmp sent logs/*.stderr"
        ))
        .code(0);
    }
}
