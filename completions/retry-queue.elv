
use builtin;
use str;

set edit:completion:arg-completer[retry-queue] = {|@words|
    fn spaces {|n|
        builtin:repeat $n ' ' | str:join ''
    }
    fn cand {|text desc|
        edit:complex-candidate $text &display=$text' '(spaces (- 14 (wcswidth $text)))$desc
    }
    var command = 'retry-queue'
    for word $words[1..-1] {
        if (str:has-prefix $word '-') {
            break
        }
        set command = $command';'$word
    }
    var completions = [
        &'retry-queue'= {
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand --completions 'Print the completion script for a shell'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
            cand -V 'Print version'
            cand --version 'Print version'
            cand work 'Run jobs as they come due'
            cand status 'Show counts, workers, and whatever holds jobs back'
            cand list 'List jobs, newest first'
            cand show 'Show a job with its attempts'
            cand logs 'Print an attempt''s stdout and stderr; the last 1 MiB of each is kept'
            cand wait 'Wait for jobs to end; exit 0 only if all succeeded'
            cand run-now 'Put jobs ahead of the backlog; failed or cancelled ones get a fresh set of retries'
            cand cancel 'Cancel jobs, ending any running attempt'
            cand pause 'Start no more attempts for the jobs of a name'
            cand resume 'Undo a pause'
            cand prune 'Delete ended jobs with their output'
            cand schema 'Print the SQL that creates the tables, for the kind of database that --db names'
            cand dashboard 'Serve a web page for the queue, and print its URL'
            cand add 'Store a job, and print its id once it is on disk'
            cand define 'Store a command under a name, for applications to ask for with SQL'
            cand help 'Print this message or the help of the given subcommand(s)'
        }
        &'retry-queue;work'= {
            cand -j 'Attempts at once [default: cores]'
            cand --jobs 'Attempts at once [default: cores]'
            cand --name 'Run only jobs of this name; may be repeated'
            cand --lease 'How long a silent worker keeps its jobs [default: 10s]'
            cand --on-give-up 'Run this for every job that fails for good, after the job''s own hooks'
            cand --prune-after 'Delete the jobs that succeeded this long ago'
            cand --events 'Append JSON Lines to this file as things happen'
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand --drain 'Exit when no job is running or pending, paused names aside'
            cand -q 'Print no messages, except errors'
            cand --quiet 'Print no messages, except errors'
            cand -v 'Also print each start, and the rule that decided'
            cand --verbose 'Also print each start, and the rule that decided'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;status'= {
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand --json 'Print a JSON object'
            cand --prometheus 'Print metrics in Prometheus''s text format'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;list'= {
            cand --limit 'How many [default: 50, or all with --json or --ids]'
            cand --state 'Jobs in this state; may be repeated'
            cand --name 'Jobs of this name; may be repeated'
            cand --key 'Jobs with this key'
            cand --grep 'Jobs with this text in their name, key or command, in any case'
            cand --since 'Jobs that were added or have ended since then: 2h, 09:00, ''2030-01-31 09:00'''
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand --json 'Print a JSON array'
            cand --ids 'Print only the ids, one on a line'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;show'= {
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand --json 'Print a JSON object'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;logs'= {
            cand --attempt 'Which attempt [default: the latest]'
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand -f 'Go on printing until the job, or the chosen attempt, has ended'
            cand --follow 'Go on printing until the job, or the chosen attempt, has ended'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;wait'= {
            cand --timeout 'Exit 124 if they have not ended by then; 0 is no limit'
            cand --state 'Jobs in this state; may be repeated'
            cand --name 'Jobs of this name; may be repeated'
            cand --key 'Jobs with this key'
            cand --grep 'Jobs with this text in their name, key or command, in any case'
            cand --since 'Jobs that were added or have ended since then: 2h, 09:00, ''2030-01-31 09:00'''
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;run-now'= {
            cand --state 'Jobs in this state; may be repeated'
            cand --name 'Jobs of this name; may be repeated'
            cand --key 'Jobs with this key'
            cand --grep 'Jobs with this text in their name, key or command, in any case'
            cand --since 'Jobs that were added or have ended since then: 2h, 09:00, ''2030-01-31 09:00'''
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;cancel'= {
            cand --state 'Jobs in this state; may be repeated'
            cand --name 'Jobs of this name; may be repeated'
            cand --key 'Jobs with this key'
            cand --grep 'Jobs with this text in their name, key or command, in any case'
            cand --since 'Jobs that were added or have ended since then: 2h, 09:00, ''2030-01-31 09:00'''
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;pause'= {
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;resume'= {
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;prune'= {
            cand --older-than 'Only those that ended at least this long ago'
            cand --state 'Jobs in this state; may be repeated'
            cand --name 'Jobs of this name; may be repeated'
            cand --key 'Jobs with this key'
            cand --grep 'Jobs with this text in their name, key or command, in any case'
            cand --since 'Jobs that were added or have ended since then: 2h, 09:00, ''2030-01-31 09:00'''
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;schema'= {
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;dashboard'= {
            cand --listen 'HOST:PORT to listen on [default: this queue''s usual port on 127.0.0.1]'
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand --new-token 'Replace the URL''s token, also for dashboards that are running'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;add'= {
            cand -c 'Run a script with bash -eo pipefail'
            cand --shell 'Run a script with bash -eo pipefail'
            cand --options 'Take options from this file, as if typed here'
            cand --name 'The kind of job [default: the program''s name]'
            cand --key 'While a job with this key has not ended, add nothing and print its id'
            cand --at 'When the first attempt is due: 10m, 03:00, ''2030-01-31 09:00'''
            cand --stdin 'Store this file as each attempt''s stdin; - is our own'
            cand --cron 'Retry on this cron schedule instead of a backoff'
            cand --env 'Store a variable with the job, by default with its present value'
            cand --cwd 'Run in this folder [default: the present one]'
            cand -r 'Retries after the first attempt [default: 5]'
            cand --max-retries 'Retries after the first attempt [default: 5]'
            cand -a 'Attempts in all'
            cand --attempts 'Attempts in all'
            cand -d 'The first wait: 250ms, 1.5s, 2m [default: 5m]'
            cand --delay 'The first wait: 250ms, 1.5s, 2m [default: 5m]'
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
            cand --each 'Run once for each line, put in place of {} or last'
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand --now 'Run the first attempt right here; exit 75 if workers must go on'
            cand -q 'Print no messages, except errors'
            cand --quiet 'Print no messages, except errors'
            cand -v 'Also print each start, and the rule that decided'
            cand --verbose 'Also print each start, and the rule that decided'
            cand --forever 'Retry with no count'
            cand --exponential 'Double the wait each time'
            cand --until-fail 'Succeed when the command fails or times out, to catch a flaky test'
            cand --until-stdout-nonempty 'Stdout must have more than white space'
            cand --retry-on-transient 'Retry network, rate-limit and lock errors'
            cand --stop-on-timeout 'Never retry an attempt that timed out'
            cand --retry-after 'Wait as long as a Retry-After header in the output asks'
            cand -0 'Items end with NUL, and are taken byte for byte'
            cand --null 'Items end with NUL, and are taken byte for byte'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;define'= {
            cand -c 'Run a script with bash -eo pipefail'
            cand --shell 'Run a script with bash -eo pipefail'
            cand --options 'Take options from this file, as if typed here'
            cand --remove 'Delete this definition; the jobs that were made from it stay'
            cand --cron 'Retry on this cron schedule instead of a backoff'
            cand --env 'Store a variable with the job, by default with its present value'
            cand --cwd 'Run in this folder [default: the present one]'
            cand -r 'Retries after the first attempt [default: 5]'
            cand --max-retries 'Retries after the first attempt [default: 5]'
            cand -a 'Attempts in all'
            cand --attempts 'Attempts in all'
            cand -d 'The first wait: 250ms, 1.5s, 2m [default: 5m]'
            cand --delay 'The first wait: 250ms, 1.5s, 2m [default: 5m]'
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
            cand --db 'A SQLite file, or a postgres:// or mysql:// URL'
            cand -q 'Print no messages, except errors'
            cand --quiet 'Print no messages, except errors'
            cand -v 'Also print each start, and the rule that decided'
            cand --verbose 'Also print each start, and the rule that decided'
            cand --forever 'Retry with no count'
            cand --exponential 'Double the wait each time'
            cand --until-fail 'Succeed when the command fails or times out, to catch a flaky test'
            cand --until-stdout-nonempty 'Stdout must have more than white space'
            cand --retry-on-transient 'Retry network, rate-limit and lock errors'
            cand --stop-on-timeout 'Never retry an attempt that timed out'
            cand --retry-after 'Wait as long as a Retry-After header in the output asks'
            cand -h 'Print help (see more with ''--help'')'
            cand --help 'Print help (see more with ''--help'')'
        }
        &'retry-queue;help'= {
            cand work 'Run jobs as they come due'
            cand status 'Show counts, workers, and whatever holds jobs back'
            cand list 'List jobs, newest first'
            cand show 'Show a job with its attempts'
            cand logs 'Print an attempt''s stdout and stderr; the last 1 MiB of each is kept'
            cand wait 'Wait for jobs to end; exit 0 only if all succeeded'
            cand run-now 'Put jobs ahead of the backlog; failed or cancelled ones get a fresh set of retries'
            cand cancel 'Cancel jobs, ending any running attempt'
            cand pause 'Start no more attempts for the jobs of a name'
            cand resume 'Undo a pause'
            cand prune 'Delete ended jobs with their output'
            cand schema 'Print the SQL that creates the tables, for the kind of database that --db names'
            cand dashboard 'Serve a web page for the queue, and print its URL'
            cand add 'Store a job, and print its id once it is on disk'
            cand define 'Store a command under a name, for applications to ask for with SQL'
            cand help 'Print this message or the help of the given subcommand(s)'
        }
        &'retry-queue;help;work'= {
        }
        &'retry-queue;help;status'= {
        }
        &'retry-queue;help;list'= {
        }
        &'retry-queue;help;show'= {
        }
        &'retry-queue;help;logs'= {
        }
        &'retry-queue;help;wait'= {
        }
        &'retry-queue;help;run-now'= {
        }
        &'retry-queue;help;cancel'= {
        }
        &'retry-queue;help;pause'= {
        }
        &'retry-queue;help;resume'= {
        }
        &'retry-queue;help;prune'= {
        }
        &'retry-queue;help;schema'= {
        }
        &'retry-queue;help;dashboard'= {
        }
        &'retry-queue;help;add'= {
        }
        &'retry-queue;help;define'= {
        }
        &'retry-queue;help;help'= {
        }
    ]
    $completions[$command]
}
