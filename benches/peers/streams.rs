//! Holding stdout, replaying stdin, scanning for patterns and relaying a terminal.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;

use anyhow::Result;

use crate::bench::Bench;
use crate::race::{DEBIAN, Race};

const PATTERNS: [&str; 5] = [
    "connection reset",
    "timed out|refused|reset by peer",
    "^ERROR",
    "(?i)connection (reset|refused)",
    r"\d+ errors",
];
const LAST_LINE: &[u8] = b"ERROR: connection reset by peer, after 3 errors\n";
const USUAL_WORDS: Range<usize> = 4..12;

/// Writes `big`: lines like a service's log, with near misses for the patterns, and a match for each
/// on the last line only.
fn write_log(bench: &Bench, size: usize, words_in_a_line: Range<usize>) -> Result<()> {
    const WORDS: [&str; 12] = [
        "request",
        "connection",
        "opened",
        "cache",
        "served",
        "user",
        "in",
        "retrying",
        "closed",
        "pool",
        "GET",
        "denying",
    ];
    let (mut file, mut chance) =
        (BufWriter::new(File::create(bench.path("big"))?), fastrand::Rng::with_seed(1));
    let mut written = 0;
    while written < size {
        let count = chance.usize(words_in_a_line.clone());
        let words: Vec<_> = (0..count).map(|_| WORDS[chance.usize(..WORDS.len())]).collect();
        let line = format!("{} {}\n", chance.u16(..), words.join(" "));
        file.write_all(line.as_bytes())?;
        written += line.len();
    }
    file.write_all(LAST_LINE)?;
    Ok(file.into_inner()?.sync_all()?)
}

const COPYING: Race =
    Race { work: ["cat >/dev/null", "cat >runs"], check: "cmp big runs", rounds: 9, ..Race::PLAIN };

pub fn run(bench: &Bench) -> Result<()> {
    write_log(bench, 463 << 20, USUAL_WORDS)?;
    Race { title: "463 MiB of held stdout, into a pipe:", ..COPYING }.run(
        bench,
        &[
            ("`retry`", "retry", "{peak} retry cat big | {work}"),
            ("Debian's `retry`", DEBIAN, "{peak} /usr/bin/retry cat big | {work}"),
            ("no holding: one pipe", "cat", "cat big | {work}"),
        ],
    )?;
    Race { title: "The same into a file:", reset: "rm -f runs", ..COPYING }.run(
        bench,
        &[
            ("`retry`", "retry", "{peak} retry cat big >runs"),
            ("Debian's `retry`", DEBIAN, "{peak} /usr/bin/retry cat big >runs"),
            ("no holding: one pipe", "cat", "cat big | cat >runs"),
        ],
    )?;
    Race { title: "463 MiB of replayable stdin:", ..COPYING }.run(
        bench,
        &[
            ("`retry`", "retry", "cat big | {peak} retry sh -c '{work}'"),
            ("Debian's `retry`", DEBIAN, "cat big | {peak} /usr/bin/retry sh -c '{work}'"),
            ("no recording: one pipe", "cat", "cat big | {work}"),
        ],
    )
}

pub fn patterns(bench: &Bench) -> Result<()> {
    let watch = |options: &str| {
        format!("{{peak}} retry {options} sh -c 'cat big >&2' 2>&1 >/dev/null | {{work}}")
    };
    // This succeeds only if the scan reaches the last line.
    let until = |pattern: &str| format!("--until-stderr '{pattern}' ");
    let mut ours = vec![("`--retry-on-transient`".to_owned(), watch("--retry-on-transient"))];
    for pattern in PATTERNS {
        ours.push((format!("`{}`", pattern.replace('|', "\\|")), watch(&until(pattern))));
    }
    ours.push(("all five".into(), watch(&PATTERNS.map(until).concat())));
    let grep = format!("cat big | tee copy | grep -qE '{}' & {{work}} <copy; wait $!", PATTERNS[1]);
    bench.run("mkfifo copy")?;
    let mut entrants = vec![("no scanning: one pipe", "cat", "cat big | {work}")];
    entrants.extend(ours.iter().map(|(label, line)| (label.as_str(), "retry", line.as_str())));
    entrants.push(("the second pattern with `tee` and `grep -E`", "grep", &grep));

    for (lines, words) in [("short", 1..2), ("usual", USUAL_WORDS), ("long", 2000..40_000)] {
        write_log(bench, 250_000_000, words)?;
        let title = &format!("Patterns on 250 MB of stderr in {lines} lines, into a pipe:");
        Race { title, rounds: 7, ..COPYING }.run(bench, &entrants)?;
    }
    Ok(())
}

/// `script` stands in for the user's terminal, and a second one inside it is the peer.
pub fn terminal(bench: &Bench) -> Result<()> {
    let on_terminal =
        |line: &str| format!("script -qec \"{line}\" /dev/null </dev/null | {{work}}");
    for (name, size, rounds) in
        [("1 kB", 1000, 31), ("2 MB", 2_000_000, 7), ("20 MB", 20_000_000, 3)]
    {
        write_log(bench, size, USUAL_WORDS)?;
        let title = &format!("{name} of output on a terminal:");
        Race { title, rounds, check: "tr -d '\\r' <runs | cmp big -", ..COPYING }.run(
            bench,
            &[
                (
                    "`retry --idle-timeout`",
                    "script",
                    &on_terminal("retry --idle-timeout 9s cat big"),
                ),
                (
                    "`retry --retry-on-transient`",
                    "script",
                    &on_terminal("retry --retry-on-transient cat big"),
                ),
                ("`script`", "script", &on_terminal("script -qec 'cat big' /dev/null")),
                ("the command alone", "script", &on_terminal("cat big")),
            ],
        )?;
    }
    Ok(())
}

pub fn volume(bench: &Bench) -> Result<()> {
    let (zeros, limit) = ("head -c 5000000000 /dev/zero", "--spool-limit 6GB");
    let counting = Race {
        work: ["wc -c >runs"; 2],
        check: "[ $(cat runs) = 5000000000 ]",
        rounds: 1,
        ..Race::PLAIN
    };
    Race { title: "5 GB:", ..counting }.run(
        bench,
        &[
            ("held stdout", "retry", &format!("{{peak}} retry {limit} {zeros} | {{work}}")),
            ("replayable stdin", "retry", &format!("{zeros} | {{peak}} retry {limit} {{work}}")),
            (
                "a pattern, on one line",
                "retry",
                &format!("{{peak}} retry --live --stop-on-stdout 'connection (reset|refused)' {zeros} | {{work}}"),
            ),
        ],
    )
}
