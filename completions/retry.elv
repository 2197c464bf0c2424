
use builtin;
use str;

set edit:completion:arg-completer[retry] = {|@words|
    fn spaces {|n|
        builtin:repeat $n ' ' | str:join ''
    }
    fn cand {|text desc|
        edit:complex-candidate $text &display=$text' '(spaces (- 14 (wcswidth $text)))$desc
    }
    var command = 'retry'
    for word $words[1..-1] {
        if (str:has-prefix $word '-') {
            break
        }
        set command = $command';'$word
    }
    var completions = [
        &'retry'= {
            cand -c 'Run a script with bash -eo pipefail'
            cand --shell 'Run a script with bash -eo pipefail'
            cand --options 'Take options from this file, as if typed here'
            cand -r 'Retries after the first attempt [default: 3]'
            cand --max-retries 'Retries after the first attempt [default: 3]'
            cand -a 'Attempts in all'
            cand --attempts 'Attempts in all'
            cand -d 'The first wait: 250ms, 1.5s, 2m [default: 1s]'
            cand --delay 'The first wait: 250ms, 1.5s, 2m [default: 1s]'
            cand --backoff 'How the wait grows [default: fixed]'
            cand --multiplier 'Grow the wait by this factor, at least 1; implies --exponential [default: 2]'
            cand --delays 'Spell the waits out; the last repeats'
            cand --max-delay 'Cap each wait'
            cand --jitter 'Vary each wait: full, 20% or 500ms'
            cand --seed 'Make the jitter repeatable'
            cand --initial-delay 'Wait before the first attempt'
            cand --reset-after 'Start the backoff over after an attempt that ran this long'
            cand --delay-from 'Wait at least as long as the output asks'
            cand --attempt-timeout 'End an attempt that runs longer, with all it started'
            cand --idle-timeout 'End an attempt that prints nothing for this long'
            cand --total-timeout 'Limit the whole run, waits included'
            cand --kill-after 'Time between the timeout signal and SIGKILL [default: 5s]'
            cand --timeout-signal 'The signal that a timeout sends, by name or number [default: TERM]'
            cand --success-exit 'The exit codes that are allowed, like 0,2,64-78 [default: 0]'
            cand --until-stdout 'A line of stdout must match'
            cand --until-stderr 'A line of stderr must match'
            cand --while-stdout 'No line of stdout may match'
            cand --while-stderr 'No line of stderr may match'
            cand --until 'This script, given the stdout, must exit 0'
            cand --consecutive 'Want this many successes in a row; only failures use up retries'
            cand --retry-on-exit 'Retry these exit codes, like 1,7,64-78'
            cand --retry-on 'Retry if a line of stdout or stderr matches'
            cand --retry-on-stderr 'Retry if a line of stderr matches'
            cand --retry-on-stdout 'Retry if a line of stdout matches'
            cand --stop-on-exit 'Never retry these exit codes'
            cand --stop-on 'Never retry if a line of stdout or stderr matches'
            cand --stop-on-stderr 'Never retry if a line of stderr matches'
            cand --stop-on-stdout 'Never retry if a line of stdout matches'
            cand --retry-if 'Retry only if this script, given the stderr, exits 0'
            cand --on-failure 'Run after each failed attempt'
            cand --on-retry 'Run after the wait, just before the next attempt'
            cand --on-success 'Run once, after success'
            cand --on-give-up 'Run once, on giving up'
            cand --hook-timeout 'Limit each hook or check script [default: 1m]'
            cand --concurrency-limit 'At most N attempts under NAME at once'
            cand --when-full 'What to do when the limit is reached [default: wait]'
            cand --circuit 'Stop calling NAME for a while if it keeps failing'
            cand --circuit-threshold 'The failures in a row that open the circuit [default: 5]'
            cand --circuit-cooldown 'How long the circuit stays open [default: 30s]'
            cand --rate 'Start attempts no faster than this: 20/s, 100/5s, 1000/h'
            cand --wait-for 'First wait for HOST:PORT, a URL, unix:PATH or file:PATH'
            cand --wait-timeout 'Exit 124 if they are not ready by then; 0 is none [default: 1m]'
            cand --each 'Run once for each line, put in place of {} or last'
            cand -j 'Attempts at once [default: cores]'
            cand --jobs 'Attempts at once [default: cores]'
            cand --failed-to 'List the items that did not succeed, fit for --each'
            cand --resume 'Note each item here once it is done, and skip those already here'
            cand --log-dir 'Keep each attempt''s stdout and stderr in this folder'
            cand --spool-limit 'The most of a stream to hold or record [default: 4GiB, or half the free space]'
            cand --name 'What notices and events call the run [default: the program]'
            cand --events 'Append JSON Lines to this file as things happen'
            cand --completions 'Print the completion script for a shell'
            cand --forever 'Retry with no count'
            cand --exponential 'Double the wait each time'
            cand --until-fail 'Succeed when the command fails or times out, to catch a flaky test'
            cand --until-stdout-nonempty 'Stdout must have more than white space'
            cand --retry-on-transient 'Retry network, rate-limit and lock errors'
            cand --stop-on-timeout 'Never retry an attempt that timed out'
            cand --retry-after 'Wait as long as a Retry-After header in the output asks'
            cand -0 'Items end with NUL, and are taken byte for byte'
            cand --null 'Items end with NUL, and are taken byte for byte'
            cand --keep-order 'Deliver output in the order of the list'
            cand --fail-fast 'Start nothing more once an item gives up'
            cand --live 'Pass on every attempt''s stdout as it comes'
            cand --hold 'Deliver only the last attempt''s stdout, wherever it goes'
            cand --no-replay 'Leave stdin and <(...) alone, so each attempt goes on where the last stopped'
            cand -q 'Print no messages, except errors'
            cand --quiet 'Print no messages, except errors'
            cand -v 'Also print each start, and the rule that decided'
            cand --verbose 'Also print each start, and the rule that decided'
            cand --plan 'Print the waits and the worst case; run nothing'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
            cand -V 'Print version'
            cand --version 'Print version'
        }
    ]
    $completions[$command]
}
