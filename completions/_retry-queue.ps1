
using namespace System.Management.Automation
using namespace System.Management.Automation.Language

Register-ArgumentCompleter -Native -CommandName 'retry-queue' -ScriptBlock {
    param($wordToComplete, $commandAst, $cursorPosition)

    $commandElements = $commandAst.CommandElements
    $command = @(
        'retry-queue'
        for ($i = 1; $i -lt $commandElements.Count; $i++) {
            $element = $commandElements[$i]
            if ($element -isnot [StringConstantExpressionAst] -or
                $element.StringConstantType -ne [StringConstantType]::BareWord -or
                $element.Value.StartsWith('-') -or
                $element.Value -eq $wordToComplete) {
                break
        }
        $element.Value
    }) -join ';'

    $completions = @(switch ($command) {
        'retry-queue' {
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('--completions', '--completions', [CompletionResultType]::ParameterName, 'Print the completion script for a shell')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('work', 'work', [CompletionResultType]::ParameterValue, 'Run jobs as they come due')
            [CompletionResult]::new('status', 'status', [CompletionResultType]::ParameterValue, 'Show counts, workers, and whatever holds jobs back')
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List jobs, newest first')
            [CompletionResult]::new('show', 'show', [CompletionResultType]::ParameterValue, 'Show a job with its attempts')
            [CompletionResult]::new('logs', 'logs', [CompletionResultType]::ParameterValue, 'Print an attempt''s stdout and stderr; the last 1 MiB of each is kept')
            [CompletionResult]::new('wait', 'wait', [CompletionResultType]::ParameterValue, 'Wait for jobs to end; exit 0 only if all succeeded')
            [CompletionResult]::new('run-now', 'run-now', [CompletionResultType]::ParameterValue, 'Put jobs ahead of the backlog; failed or cancelled ones get a fresh set of retries')
            [CompletionResult]::new('cancel', 'cancel', [CompletionResultType]::ParameterValue, 'Cancel jobs, ending any running attempt')
            [CompletionResult]::new('pause', 'pause', [CompletionResultType]::ParameterValue, 'Start no more attempts for the jobs of a name')
            [CompletionResult]::new('resume', 'resume', [CompletionResultType]::ParameterValue, 'Undo a pause')
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Delete ended jobs with their output')
            [CompletionResult]::new('schema', 'schema', [CompletionResultType]::ParameterValue, 'Print the SQL that creates the tables, for the kind of database that --db names')
            [CompletionResult]::new('dashboard', 'dashboard', [CompletionResultType]::ParameterValue, 'Serve a web page for the queue, and print its URL')
            [CompletionResult]::new('add', 'add', [CompletionResultType]::ParameterValue, 'Store a job, and print its id once it is on disk')
            [CompletionResult]::new('define', 'define', [CompletionResultType]::ParameterValue, 'Store a command under a name, for applications to ask for with SQL')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'retry-queue;work' {
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Attempts at once [default: cores]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Attempts at once [default: cores]')
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'Run only jobs of this name; may be repeated')
            [CompletionResult]::new('--lease', '--lease', [CompletionResultType]::ParameterName, 'How long a silent worker keeps its jobs [default: 10s]')
            [CompletionResult]::new('--on-give-up', '--on-give-up', [CompletionResultType]::ParameterName, 'Run this for every job that fails for good, after the job''s own hooks')
            [CompletionResult]::new('--prune-after', '--prune-after', [CompletionResultType]::ParameterName, 'Delete the jobs that succeeded this long ago')
            [CompletionResult]::new('--events', '--events', [CompletionResultType]::ParameterName, 'Append JSON Lines to this file as things happen')
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('--drain', '--drain', [CompletionResultType]::ParameterName, 'Exit when no job is running or pending, paused names aside')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print no messages, except errors')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print no messages, except errors')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Also print each start, and the rule that decided')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Also print each start, and the rule that decided')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;status' {
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print a JSON object')
            [CompletionResult]::new('--prometheus', '--prometheus', [CompletionResultType]::ParameterName, 'Print metrics in Prometheus''s text format')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;list' {
            [CompletionResult]::new('--limit', '--limit', [CompletionResultType]::ParameterName, 'How many [default: 50, or all with --json or --ids]')
            [CompletionResult]::new('--state', '--state', [CompletionResultType]::ParameterName, 'Jobs in this state; may be repeated')
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'Jobs of this name; may be repeated')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'Jobs with this key')
            [CompletionResult]::new('--grep', '--grep', [CompletionResultType]::ParameterName, 'Jobs with this text in their name, key or command, in any case')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Jobs that were added or have ended since then: 2h, 09:00, ''2030-01-31 09:00''')
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print a JSON array')
            [CompletionResult]::new('--ids', '--ids', [CompletionResultType]::ParameterName, 'Print only the ids, one on a line')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;show' {
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('--json', '--json', [CompletionResultType]::ParameterName, 'Print a JSON object')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;logs' {
            [CompletionResult]::new('--attempt', '--attempt', [CompletionResultType]::ParameterName, 'Which attempt [default: the latest]')
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('-f', '-f', [CompletionResultType]::ParameterName, 'Go on printing until the job, or the chosen attempt, has ended')
            [CompletionResult]::new('--follow', '--follow', [CompletionResultType]::ParameterName, 'Go on printing until the job, or the chosen attempt, has ended')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;wait' {
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'Exit 124 if they have not ended by then; 0 is no limit')
            [CompletionResult]::new('--state', '--state', [CompletionResultType]::ParameterName, 'Jobs in this state; may be repeated')
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'Jobs of this name; may be repeated')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'Jobs with this key')
            [CompletionResult]::new('--grep', '--grep', [CompletionResultType]::ParameterName, 'Jobs with this text in their name, key or command, in any case')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Jobs that were added or have ended since then: 2h, 09:00, ''2030-01-31 09:00''')
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;run-now' {
            [CompletionResult]::new('--state', '--state', [CompletionResultType]::ParameterName, 'Jobs in this state; may be repeated')
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'Jobs of this name; may be repeated')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'Jobs with this key')
            [CompletionResult]::new('--grep', '--grep', [CompletionResultType]::ParameterName, 'Jobs with this text in their name, key or command, in any case')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Jobs that were added or have ended since then: 2h, 09:00, ''2030-01-31 09:00''')
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;cancel' {
            [CompletionResult]::new('--state', '--state', [CompletionResultType]::ParameterName, 'Jobs in this state; may be repeated')
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'Jobs of this name; may be repeated')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'Jobs with this key')
            [CompletionResult]::new('--grep', '--grep', [CompletionResultType]::ParameterName, 'Jobs with this text in their name, key or command, in any case')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Jobs that were added or have ended since then: 2h, 09:00, ''2030-01-31 09:00''')
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;pause' {
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;resume' {
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;prune' {
            [CompletionResult]::new('--older-than', '--older-than', [CompletionResultType]::ParameterName, 'Only those that ended at least this long ago')
            [CompletionResult]::new('--state', '--state', [CompletionResultType]::ParameterName, 'Jobs in this state; may be repeated')
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'Jobs of this name; may be repeated')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'Jobs with this key')
            [CompletionResult]::new('--grep', '--grep', [CompletionResultType]::ParameterName, 'Jobs with this text in their name, key or command, in any case')
            [CompletionResult]::new('--since', '--since', [CompletionResultType]::ParameterName, 'Jobs that were added or have ended since then: 2h, 09:00, ''2030-01-31 09:00''')
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;schema' {
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;dashboard' {
            [CompletionResult]::new('--listen', '--listen', [CompletionResultType]::ParameterName, 'HOST:PORT to listen on [default: this queue''s usual port on 127.0.0.1]')
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('--new-token', '--new-token', [CompletionResultType]::ParameterName, 'Replace the URL''s token, also for dashboards that are running')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;add' {
            [CompletionResult]::new('-c', '-c', [CompletionResultType]::ParameterName, 'Run a script with bash -eo pipefail')
            [CompletionResult]::new('--shell', '--shell', [CompletionResultType]::ParameterName, 'Run a script with bash -eo pipefail')
            [CompletionResult]::new('--options', '--options', [CompletionResultType]::ParameterName, 'Take options from this file, as if typed here')
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'The kind of job [default: the program''s name]')
            [CompletionResult]::new('--key', '--key', [CompletionResultType]::ParameterName, 'While a job with this key has not ended, add nothing and print its id')
            [CompletionResult]::new('--at', '--at', [CompletionResultType]::ParameterName, 'When the first attempt is due: 10m, 03:00, ''2030-01-31 09:00''')
            [CompletionResult]::new('--stdin', '--stdin', [CompletionResultType]::ParameterName, 'Store this file as each attempt''s stdin; - is our own')
            [CompletionResult]::new('--cron', '--cron', [CompletionResultType]::ParameterName, 'Retry on this cron schedule instead of a backoff')
            [CompletionResult]::new('--env', '--env', [CompletionResultType]::ParameterName, 'Store a variable with the job, by default with its present value')
            [CompletionResult]::new('--cwd', '--cwd', [CompletionResultType]::ParameterName, 'Run in this folder [default: the present one]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Retries after the first attempt [default: 5]')
            [CompletionResult]::new('--max-retries', '--max-retries', [CompletionResultType]::ParameterName, 'Retries after the first attempt [default: 5]')
            [CompletionResult]::new('-a', '-a', [CompletionResultType]::ParameterName, 'Attempts in all')
            [CompletionResult]::new('--attempts', '--attempts', [CompletionResultType]::ParameterName, 'Attempts in all')
            [CompletionResult]::new('-d', '-d', [CompletionResultType]::ParameterName, 'The first wait: 250ms, 1.5s, 2m [default: 5m]')
            [CompletionResult]::new('--delay', '--delay', [CompletionResultType]::ParameterName, 'The first wait: 250ms, 1.5s, 2m [default: 5m]')
            [CompletionResult]::new('--backoff', '--backoff', [CompletionResultType]::ParameterName, 'How the wait grows [default: fixed]')
            [CompletionResult]::new('--multiplier', '--multiplier', [CompletionResultType]::ParameterName, 'Grow the wait by this factor, at least 1; implies --exponential [default: 2]')
            [CompletionResult]::new('--delays', '--delays', [CompletionResultType]::ParameterName, 'Spell the waits out; the last repeats')
            [CompletionResult]::new('--max-delay', '--max-delay', [CompletionResultType]::ParameterName, 'Cap each wait')
            [CompletionResult]::new('--jitter', '--jitter', [CompletionResultType]::ParameterName, 'Vary each wait: full, 20% or 500ms')
            [CompletionResult]::new('--seed', '--seed', [CompletionResultType]::ParameterName, 'Make the jitter repeatable')
            [CompletionResult]::new('--initial-delay', '--initial-delay', [CompletionResultType]::ParameterName, 'Wait before the first attempt')
            [CompletionResult]::new('--reset-after', '--reset-after', [CompletionResultType]::ParameterName, 'Start the backoff over after an attempt that ran this long')
            [CompletionResult]::new('--delay-from', '--delay-from', [CompletionResultType]::ParameterName, 'Wait at least as long as the output asks')
            [CompletionResult]::new('--attempt-timeout', '--attempt-timeout', [CompletionResultType]::ParameterName, 'End an attempt that runs longer, with all it started')
            [CompletionResult]::new('--idle-timeout', '--idle-timeout', [CompletionResultType]::ParameterName, 'End an attempt that prints nothing for this long')
            [CompletionResult]::new('--total-timeout', '--total-timeout', [CompletionResultType]::ParameterName, 'Limit the whole run, waits included')
            [CompletionResult]::new('--kill-after', '--kill-after', [CompletionResultType]::ParameterName, 'Time between the timeout signal and SIGKILL [default: 5s]')
            [CompletionResult]::new('--timeout-signal', '--timeout-signal', [CompletionResultType]::ParameterName, 'The signal that a timeout sends, by name or number [default: TERM]')
            [CompletionResult]::new('--success-exit', '--success-exit', [CompletionResultType]::ParameterName, 'The exit codes that are allowed, like 0,2,64-78 [default: 0]')
            [CompletionResult]::new('--until-stdout', '--until-stdout', [CompletionResultType]::ParameterName, 'A line of stdout must match')
            [CompletionResult]::new('--until-stderr', '--until-stderr', [CompletionResultType]::ParameterName, 'A line of stderr must match')
            [CompletionResult]::new('--while-stdout', '--while-stdout', [CompletionResultType]::ParameterName, 'No line of stdout may match')
            [CompletionResult]::new('--while-stderr', '--while-stderr', [CompletionResultType]::ParameterName, 'No line of stderr may match')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'This script, given the stdout, must exit 0')
            [CompletionResult]::new('--consecutive', '--consecutive', [CompletionResultType]::ParameterName, 'Want this many successes in a row; only failures use up retries')
            [CompletionResult]::new('--retry-on-exit', '--retry-on-exit', [CompletionResultType]::ParameterName, 'Retry these exit codes, like 1,7,64-78')
            [CompletionResult]::new('--retry-on', '--retry-on', [CompletionResultType]::ParameterName, 'Retry if a line of stdout or stderr matches')
            [CompletionResult]::new('--retry-on-stderr', '--retry-on-stderr', [CompletionResultType]::ParameterName, 'Retry if a line of stderr matches')
            [CompletionResult]::new('--retry-on-stdout', '--retry-on-stdout', [CompletionResultType]::ParameterName, 'Retry if a line of stdout matches')
            [CompletionResult]::new('--stop-on-exit', '--stop-on-exit', [CompletionResultType]::ParameterName, 'Never retry these exit codes')
            [CompletionResult]::new('--stop-on', '--stop-on', [CompletionResultType]::ParameterName, 'Never retry if a line of stdout or stderr matches')
            [CompletionResult]::new('--stop-on-stderr', '--stop-on-stderr', [CompletionResultType]::ParameterName, 'Never retry if a line of stderr matches')
            [CompletionResult]::new('--stop-on-stdout', '--stop-on-stdout', [CompletionResultType]::ParameterName, 'Never retry if a line of stdout matches')
            [CompletionResult]::new('--retry-if', '--retry-if', [CompletionResultType]::ParameterName, 'Retry only if this script, given the stderr, exits 0')
            [CompletionResult]::new('--on-failure', '--on-failure', [CompletionResultType]::ParameterName, 'Run after each failed attempt')
            [CompletionResult]::new('--on-retry', '--on-retry', [CompletionResultType]::ParameterName, 'Run after the wait, just before the next attempt')
            [CompletionResult]::new('--on-success', '--on-success', [CompletionResultType]::ParameterName, 'Run once, after success')
            [CompletionResult]::new('--on-give-up', '--on-give-up', [CompletionResultType]::ParameterName, 'Run once, on giving up')
            [CompletionResult]::new('--hook-timeout', '--hook-timeout', [CompletionResultType]::ParameterName, 'Limit each hook or check script [default: 1m]')
            [CompletionResult]::new('--concurrency-limit', '--concurrency-limit', [CompletionResultType]::ParameterName, 'At most N attempts under NAME at once')
            [CompletionResult]::new('--when-full', '--when-full', [CompletionResultType]::ParameterName, 'What to do when the limit is reached [default: wait]')
            [CompletionResult]::new('--circuit', '--circuit', [CompletionResultType]::ParameterName, 'Stop calling NAME for a while if it keeps failing')
            [CompletionResult]::new('--circuit-threshold', '--circuit-threshold', [CompletionResultType]::ParameterName, 'The failures in a row that open the circuit [default: 5]')
            [CompletionResult]::new('--circuit-cooldown', '--circuit-cooldown', [CompletionResultType]::ParameterName, 'How long the circuit stays open [default: 30s]')
            [CompletionResult]::new('--rate', '--rate', [CompletionResultType]::ParameterName, 'Start attempts no faster than this: 20/s, 100/5s, 1000/h')
            [CompletionResult]::new('--each', '--each', [CompletionResultType]::ParameterName, 'Run once for each line, put in place of {} or last')
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('--now', '--now', [CompletionResultType]::ParameterName, 'Run the first attempt right here; exit 75 if workers must go on')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print no messages, except errors')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print no messages, except errors')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Also print each start, and the rule that decided')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Also print each start, and the rule that decided')
            [CompletionResult]::new('--forever', '--forever', [CompletionResultType]::ParameterName, 'Retry with no count')
            [CompletionResult]::new('--exponential', '--exponential', [CompletionResultType]::ParameterName, 'Double the wait each time')
            [CompletionResult]::new('--until-fail', '--until-fail', [CompletionResultType]::ParameterName, 'Succeed when the command fails or times out, to catch a flaky test')
            [CompletionResult]::new('--until-stdout-nonempty', '--until-stdout-nonempty', [CompletionResultType]::ParameterName, 'Stdout must have more than white space')
            [CompletionResult]::new('--retry-on-transient', '--retry-on-transient', [CompletionResultType]::ParameterName, 'Retry network, rate-limit and lock errors')
            [CompletionResult]::new('--stop-on-timeout', '--stop-on-timeout', [CompletionResultType]::ParameterName, 'Never retry an attempt that timed out')
            [CompletionResult]::new('--retry-after', '--retry-after', [CompletionResultType]::ParameterName, 'Wait as long as a Retry-After header in the output asks')
            [CompletionResult]::new('-0', '-0', [CompletionResultType]::ParameterName, 'Items end with NUL, and are taken byte for byte')
            [CompletionResult]::new('--null', '--null', [CompletionResultType]::ParameterName, 'Items end with NUL, and are taken byte for byte')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;define' {
            [CompletionResult]::new('-c', '-c', [CompletionResultType]::ParameterName, 'Run a script with bash -eo pipefail')
            [CompletionResult]::new('--shell', '--shell', [CompletionResultType]::ParameterName, 'Run a script with bash -eo pipefail')
            [CompletionResult]::new('--options', '--options', [CompletionResultType]::ParameterName, 'Take options from this file, as if typed here')
            [CompletionResult]::new('--remove', '--remove', [CompletionResultType]::ParameterName, 'Delete this definition; the jobs that were made from it stay')
            [CompletionResult]::new('--cron', '--cron', [CompletionResultType]::ParameterName, 'Retry on this cron schedule instead of a backoff')
            [CompletionResult]::new('--env', '--env', [CompletionResultType]::ParameterName, 'Store a variable with the job, by default with its present value')
            [CompletionResult]::new('--cwd', '--cwd', [CompletionResultType]::ParameterName, 'Run in this folder [default: the present one]')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Retries after the first attempt [default: 5]')
            [CompletionResult]::new('--max-retries', '--max-retries', [CompletionResultType]::ParameterName, 'Retries after the first attempt [default: 5]')
            [CompletionResult]::new('-a', '-a', [CompletionResultType]::ParameterName, 'Attempts in all')
            [CompletionResult]::new('--attempts', '--attempts', [CompletionResultType]::ParameterName, 'Attempts in all')
            [CompletionResult]::new('-d', '-d', [CompletionResultType]::ParameterName, 'The first wait: 250ms, 1.5s, 2m [default: 5m]')
            [CompletionResult]::new('--delay', '--delay', [CompletionResultType]::ParameterName, 'The first wait: 250ms, 1.5s, 2m [default: 5m]')
            [CompletionResult]::new('--backoff', '--backoff', [CompletionResultType]::ParameterName, 'How the wait grows [default: fixed]')
            [CompletionResult]::new('--multiplier', '--multiplier', [CompletionResultType]::ParameterName, 'Grow the wait by this factor, at least 1; implies --exponential [default: 2]')
            [CompletionResult]::new('--delays', '--delays', [CompletionResultType]::ParameterName, 'Spell the waits out; the last repeats')
            [CompletionResult]::new('--max-delay', '--max-delay', [CompletionResultType]::ParameterName, 'Cap each wait')
            [CompletionResult]::new('--jitter', '--jitter', [CompletionResultType]::ParameterName, 'Vary each wait: full, 20% or 500ms')
            [CompletionResult]::new('--seed', '--seed', [CompletionResultType]::ParameterName, 'Make the jitter repeatable')
            [CompletionResult]::new('--initial-delay', '--initial-delay', [CompletionResultType]::ParameterName, 'Wait before the first attempt')
            [CompletionResult]::new('--reset-after', '--reset-after', [CompletionResultType]::ParameterName, 'Start the backoff over after an attempt that ran this long')
            [CompletionResult]::new('--delay-from', '--delay-from', [CompletionResultType]::ParameterName, 'Wait at least as long as the output asks')
            [CompletionResult]::new('--attempt-timeout', '--attempt-timeout', [CompletionResultType]::ParameterName, 'End an attempt that runs longer, with all it started')
            [CompletionResult]::new('--idle-timeout', '--idle-timeout', [CompletionResultType]::ParameterName, 'End an attempt that prints nothing for this long')
            [CompletionResult]::new('--total-timeout', '--total-timeout', [CompletionResultType]::ParameterName, 'Limit the whole run, waits included')
            [CompletionResult]::new('--kill-after', '--kill-after', [CompletionResultType]::ParameterName, 'Time between the timeout signal and SIGKILL [default: 5s]')
            [CompletionResult]::new('--timeout-signal', '--timeout-signal', [CompletionResultType]::ParameterName, 'The signal that a timeout sends, by name or number [default: TERM]')
            [CompletionResult]::new('--success-exit', '--success-exit', [CompletionResultType]::ParameterName, 'The exit codes that are allowed, like 0,2,64-78 [default: 0]')
            [CompletionResult]::new('--until-stdout', '--until-stdout', [CompletionResultType]::ParameterName, 'A line of stdout must match')
            [CompletionResult]::new('--until-stderr', '--until-stderr', [CompletionResultType]::ParameterName, 'A line of stderr must match')
            [CompletionResult]::new('--while-stdout', '--while-stdout', [CompletionResultType]::ParameterName, 'No line of stdout may match')
            [CompletionResult]::new('--while-stderr', '--while-stderr', [CompletionResultType]::ParameterName, 'No line of stderr may match')
            [CompletionResult]::new('--until', '--until', [CompletionResultType]::ParameterName, 'This script, given the stdout, must exit 0')
            [CompletionResult]::new('--consecutive', '--consecutive', [CompletionResultType]::ParameterName, 'Want this many successes in a row; only failures use up retries')
            [CompletionResult]::new('--retry-on-exit', '--retry-on-exit', [CompletionResultType]::ParameterName, 'Retry these exit codes, like 1,7,64-78')
            [CompletionResult]::new('--retry-on', '--retry-on', [CompletionResultType]::ParameterName, 'Retry if a line of stdout or stderr matches')
            [CompletionResult]::new('--retry-on-stderr', '--retry-on-stderr', [CompletionResultType]::ParameterName, 'Retry if a line of stderr matches')
            [CompletionResult]::new('--retry-on-stdout', '--retry-on-stdout', [CompletionResultType]::ParameterName, 'Retry if a line of stdout matches')
            [CompletionResult]::new('--stop-on-exit', '--stop-on-exit', [CompletionResultType]::ParameterName, 'Never retry these exit codes')
            [CompletionResult]::new('--stop-on', '--stop-on', [CompletionResultType]::ParameterName, 'Never retry if a line of stdout or stderr matches')
            [CompletionResult]::new('--stop-on-stderr', '--stop-on-stderr', [CompletionResultType]::ParameterName, 'Never retry if a line of stderr matches')
            [CompletionResult]::new('--stop-on-stdout', '--stop-on-stdout', [CompletionResultType]::ParameterName, 'Never retry if a line of stdout matches')
            [CompletionResult]::new('--retry-if', '--retry-if', [CompletionResultType]::ParameterName, 'Retry only if this script, given the stderr, exits 0')
            [CompletionResult]::new('--on-failure', '--on-failure', [CompletionResultType]::ParameterName, 'Run after each failed attempt')
            [CompletionResult]::new('--on-retry', '--on-retry', [CompletionResultType]::ParameterName, 'Run after the wait, just before the next attempt')
            [CompletionResult]::new('--on-success', '--on-success', [CompletionResultType]::ParameterName, 'Run once, after success')
            [CompletionResult]::new('--on-give-up', '--on-give-up', [CompletionResultType]::ParameterName, 'Run once, on giving up')
            [CompletionResult]::new('--hook-timeout', '--hook-timeout', [CompletionResultType]::ParameterName, 'Limit each hook or check script [default: 1m]')
            [CompletionResult]::new('--concurrency-limit', '--concurrency-limit', [CompletionResultType]::ParameterName, 'At most N attempts under NAME at once')
            [CompletionResult]::new('--when-full', '--when-full', [CompletionResultType]::ParameterName, 'What to do when the limit is reached [default: wait]')
            [CompletionResult]::new('--circuit', '--circuit', [CompletionResultType]::ParameterName, 'Stop calling NAME for a while if it keeps failing')
            [CompletionResult]::new('--circuit-threshold', '--circuit-threshold', [CompletionResultType]::ParameterName, 'The failures in a row that open the circuit [default: 5]')
            [CompletionResult]::new('--circuit-cooldown', '--circuit-cooldown', [CompletionResultType]::ParameterName, 'How long the circuit stays open [default: 30s]')
            [CompletionResult]::new('--rate', '--rate', [CompletionResultType]::ParameterName, 'Start attempts no faster than this: 20/s, 100/5s, 1000/h')
            [CompletionResult]::new('--db', '--db', [CompletionResultType]::ParameterName, 'A SQLite file, or a postgres:// or mysql:// URL')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print no messages, except errors')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print no messages, except errors')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Also print each start, and the rule that decided')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Also print each start, and the rule that decided')
            [CompletionResult]::new('--forever', '--forever', [CompletionResultType]::ParameterName, 'Retry with no count')
            [CompletionResult]::new('--exponential', '--exponential', [CompletionResultType]::ParameterName, 'Double the wait each time')
            [CompletionResult]::new('--until-fail', '--until-fail', [CompletionResultType]::ParameterName, 'Succeed when the command fails or times out, to catch a flaky test')
            [CompletionResult]::new('--until-stdout-nonempty', '--until-stdout-nonempty', [CompletionResultType]::ParameterName, 'Stdout must have more than white space')
            [CompletionResult]::new('--retry-on-transient', '--retry-on-transient', [CompletionResultType]::ParameterName, 'Retry network, rate-limit and lock errors')
            [CompletionResult]::new('--stop-on-timeout', '--stop-on-timeout', [CompletionResultType]::ParameterName, 'Never retry an attempt that timed out')
            [CompletionResult]::new('--retry-after', '--retry-after', [CompletionResultType]::ParameterName, 'Wait as long as a Retry-After header in the output asks')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            break
        }
        'retry-queue;help' {
            [CompletionResult]::new('work', 'work', [CompletionResultType]::ParameterValue, 'Run jobs as they come due')
            [CompletionResult]::new('status', 'status', [CompletionResultType]::ParameterValue, 'Show counts, workers, and whatever holds jobs back')
            [CompletionResult]::new('list', 'list', [CompletionResultType]::ParameterValue, 'List jobs, newest first')
            [CompletionResult]::new('show', 'show', [CompletionResultType]::ParameterValue, 'Show a job with its attempts')
            [CompletionResult]::new('logs', 'logs', [CompletionResultType]::ParameterValue, 'Print an attempt''s stdout and stderr; the last 1 MiB of each is kept')
            [CompletionResult]::new('wait', 'wait', [CompletionResultType]::ParameterValue, 'Wait for jobs to end; exit 0 only if all succeeded')
            [CompletionResult]::new('run-now', 'run-now', [CompletionResultType]::ParameterValue, 'Put jobs ahead of the backlog; failed or cancelled ones get a fresh set of retries')
            [CompletionResult]::new('cancel', 'cancel', [CompletionResultType]::ParameterValue, 'Cancel jobs, ending any running attempt')
            [CompletionResult]::new('pause', 'pause', [CompletionResultType]::ParameterValue, 'Start no more attempts for the jobs of a name')
            [CompletionResult]::new('resume', 'resume', [CompletionResultType]::ParameterValue, 'Undo a pause')
            [CompletionResult]::new('prune', 'prune', [CompletionResultType]::ParameterValue, 'Delete ended jobs with their output')
            [CompletionResult]::new('schema', 'schema', [CompletionResultType]::ParameterValue, 'Print the SQL that creates the tables, for the kind of database that --db names')
            [CompletionResult]::new('dashboard', 'dashboard', [CompletionResultType]::ParameterValue, 'Serve a web page for the queue, and print its URL')
            [CompletionResult]::new('add', 'add', [CompletionResultType]::ParameterValue, 'Store a job, and print its id once it is on disk')
            [CompletionResult]::new('define', 'define', [CompletionResultType]::ParameterValue, 'Store a command under a name, for applications to ask for with SQL')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'retry-queue;help;work' {
            break
        }
        'retry-queue;help;status' {
            break
        }
        'retry-queue;help;list' {
            break
        }
        'retry-queue;help;show' {
            break
        }
        'retry-queue;help;logs' {
            break
        }
        'retry-queue;help;wait' {
            break
        }
        'retry-queue;help;run-now' {
            break
        }
        'retry-queue;help;cancel' {
            break
        }
        'retry-queue;help;pause' {
            break
        }
        'retry-queue;help;resume' {
            break
        }
        'retry-queue;help;prune' {
            break
        }
        'retry-queue;help;schema' {
            break
        }
        'retry-queue;help;dashboard' {
            break
        }
        'retry-queue;help;add' {
            break
        }
        'retry-queue;help;define' {
            break
        }
        'retry-queue;help;help' {
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
