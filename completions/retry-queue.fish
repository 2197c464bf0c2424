# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_retry_queue_global_optspecs
    string join \n db= completions= h/help V/version
end

function __fish_retry_queue_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_retry_queue_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_retry_queue_using_subcommand
    set -l cmd (__fish_retry_queue_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c retry-queue -n "__fish_retry_queue_needs_command" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_needs_command" -l completions -d 'Print the completion script for a shell' -r -f -a "bash\t''
elvish\t''
fish\t''
powershell\t''
zsh\t''"
complete -c retry-queue -n "__fish_retry_queue_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -s V -l version -d 'Print version'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "work" -d 'Run jobs as they come due'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "status" -d 'Show counts, workers, and whatever holds jobs back'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "list" -d 'List jobs, newest first'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "show" -d 'Show a job with its attempts'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "logs" -d 'Print an attempt\'s stdout and stderr; the last 1 MiB of each is kept'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "wait" -d 'Wait for jobs to end; exit 0 only if all succeeded'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "run-now" -d 'Put jobs ahead of the backlog; failed or cancelled ones get a fresh set of retries'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "cancel" -d 'Cancel jobs, ending any running attempt'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "pause" -d 'Start no more attempts for the jobs of a name'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "resume" -d 'Undo a pause'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "prune" -d 'Delete ended jobs with their output'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "schema" -d 'Print the SQL that creates the tables, for the kind of database that --db names'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "dashboard" -d 'Serve a web page for the queue, and print its URL'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "add" -d 'Store a job, and print its id once it is on disk'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "define" -d 'Store a command under a name, for applications to ask for with SQL'
complete -c retry-queue -n "__fish_retry_queue_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -s j -l jobs -d 'Attempts at once [default: cores]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -l name -d 'Run only jobs of this name; may be repeated' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -l lease -d 'How long a silent worker keeps its jobs [default: 10s]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -l on-give-up -d 'Run this for every job that fails for good, after the job\'s own hooks' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -l prune-after -d 'Delete the jobs that succeeded this long ago' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -l events -d 'Append JSON Lines to this file as things happen' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -l drain -d 'Exit when no job is running or pending, paused names aside'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -s q -l quiet -d 'Print no messages, except errors'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -s v -l verbose -d 'Also print each start, and the rule that decided'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand work" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand status" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand status" -l json -d 'Print a JSON object'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand status" -l prometheus -d 'Print metrics in Prometheus\'s text format'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand list" -l limit -d 'How many [default: 50, or all with --json or --ids]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand list" -l state -d 'Jobs in this state; may be repeated' -r -f -a "pending\t''
running\t''
succeeded\t''
failed\t''
cancelled\t''"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand list" -l name -d 'Jobs of this name; may be repeated' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand list" -l key -d 'Jobs with this key' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand list" -l grep -d 'Jobs with this text in their name, key or command, in any case' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand list" -l since -d 'Jobs that were added or have ended since then: 2h, 09:00, \'2030-01-31 09:00\'' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand list" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand list" -l json -d 'Print a JSON array'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand list" -l ids -d 'Print only the ids, one on a line'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand list" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand show" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand show" -l json -d 'Print a JSON object'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand show" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand logs" -l attempt -d 'Which attempt [default: the latest]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand logs" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand logs" -s f -l follow -d 'Go on printing until the job, or the chosen attempt, has ended'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand logs" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand wait" -l timeout -d 'Exit 124 if they have not ended by then; 0 is no limit' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand wait" -l state -d 'Jobs in this state; may be repeated' -r -f -a "pending\t''
running\t''
succeeded\t''
failed\t''
cancelled\t''"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand wait" -l name -d 'Jobs of this name; may be repeated' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand wait" -l key -d 'Jobs with this key' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand wait" -l grep -d 'Jobs with this text in their name, key or command, in any case' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand wait" -l since -d 'Jobs that were added or have ended since then: 2h, 09:00, \'2030-01-31 09:00\'' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand wait" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand wait" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand run-now" -l state -d 'Jobs in this state; may be repeated' -r -f -a "pending\t''
running\t''
succeeded\t''
failed\t''
cancelled\t''"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand run-now" -l name -d 'Jobs of this name; may be repeated' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand run-now" -l key -d 'Jobs with this key' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand run-now" -l grep -d 'Jobs with this text in their name, key or command, in any case' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand run-now" -l since -d 'Jobs that were added or have ended since then: 2h, 09:00, \'2030-01-31 09:00\'' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand run-now" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand run-now" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand cancel" -l state -d 'Jobs in this state; may be repeated' -r -f -a "pending\t''
running\t''
succeeded\t''
failed\t''
cancelled\t''"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand cancel" -l name -d 'Jobs of this name; may be repeated' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand cancel" -l key -d 'Jobs with this key' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand cancel" -l grep -d 'Jobs with this text in their name, key or command, in any case' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand cancel" -l since -d 'Jobs that were added or have ended since then: 2h, 09:00, \'2030-01-31 09:00\'' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand cancel" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand cancel" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand pause" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand pause" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand resume" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand resume" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand prune" -l older-than -d 'Only those that ended at least this long ago' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand prune" -l state -d 'Jobs in this state; may be repeated' -r -f -a "pending\t''
running\t''
succeeded\t''
failed\t''
cancelled\t''"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand prune" -l name -d 'Jobs of this name; may be repeated' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand prune" -l key -d 'Jobs with this key' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand prune" -l grep -d 'Jobs with this text in their name, key or command, in any case' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand prune" -l since -d 'Jobs that were added or have ended since then: 2h, 09:00, \'2030-01-31 09:00\'' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand prune" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand prune" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand schema" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand schema" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand dashboard" -l listen -d 'HOST:PORT to listen on [default: this queue\'s usual port on 127.0.0.1]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand dashboard" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand dashboard" -l new-token -d 'Replace the URL\'s token, also for dashboards that are running'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand dashboard" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -s c -l shell -d 'Run a script with bash -eo pipefail' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l options -d 'Take options from this file, as if typed here' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l name -d 'The kind of job [default: the program\'s name]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l key -d 'While a job with this key has not ended, add nothing and print its id' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l at -d 'When the first attempt is due: 10m, 03:00, \'2030-01-31 09:00\'' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l stdin -d 'Store this file as each attempt\'s stdin; - is our own' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l cron -d 'Retry on this cron schedule instead of a backoff' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l env -d 'Store a variable with the job, by default with its present value' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l cwd -d 'Run in this folder [default: the present one]' -r -f -a "(__fish_complete_directories)"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -s r -l max-retries -d 'Retries after the first attempt [default: 5]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -s a -l attempts -d 'Attempts in all' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -s d -l delay -d 'The first wait: 250ms, 1.5s, 2m [default: 5m]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l backoff -d 'How the wait grows [default: fixed]' -r -f -a "fixed\t'd, d, d'
linear\t'd, 2d, 3d'
exponential\t'd, 2d, 4d'
fibonacci\t'd, d, 2d, 3d, 5d'"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l multiplier -d 'Grow the wait by this factor, at least 1; implies --exponential [default: 2]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l delays -d 'Spell the waits out; the last repeats' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l max-delay -d 'Cap each wait' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l jitter -d 'Vary each wait: full, 20% or 500ms' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l seed -d 'Make the jitter repeatable' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l initial-delay -d 'Wait before the first attempt' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l reset-after -d 'Start the backoff over after an attempt that ran this long' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l delay-from -d 'Wait at least as long as the output asks' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l attempt-timeout -d 'End an attempt that runs longer, with all it started' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l idle-timeout -d 'End an attempt that prints nothing for this long' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l total-timeout -d 'Limit the whole run, waits included' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l kill-after -d 'Time between the timeout signal and SIGKILL [default: 5s]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l timeout-signal -d 'The signal that a timeout sends, by name or number [default: TERM]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l success-exit -d 'The exit codes that are allowed, like 0,2,64-78 [default: 0]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l until-stdout -d 'A line of stdout must match' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l until-stderr -d 'A line of stderr must match' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l while-stdout -d 'No line of stdout may match' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l while-stderr -d 'No line of stderr may match' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l until -d 'This script, given the stdout, must exit 0' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l consecutive -d 'Want this many successes in a row; only failures use up retries' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l retry-on-exit -d 'Retry these exit codes, like 1,7,64-78' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l retry-on -d 'Retry if a line of stdout or stderr matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l retry-on-stderr -d 'Retry if a line of stderr matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l retry-on-stdout -d 'Retry if a line of stdout matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l stop-on-exit -d 'Never retry these exit codes' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l stop-on -d 'Never retry if a line of stdout or stderr matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l stop-on-stderr -d 'Never retry if a line of stderr matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l stop-on-stdout -d 'Never retry if a line of stdout matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l retry-if -d 'Retry only if this script, given the stderr, exits 0' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l on-failure -d 'Run after each failed attempt' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l on-retry -d 'Run after the wait, just before the next attempt' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l on-success -d 'Run once, after success' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l on-give-up -d 'Run once, on giving up' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l hook-timeout -d 'Limit each hook or check script [default: 1m]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l concurrency-limit -d 'At most N attempts under NAME at once' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l when-full -d 'What to do when the limit is reached [default: wait]' -r -f -a "wait\t'Wait for a turn'
reject\t'Exit 75'"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l circuit -d 'Stop calling NAME for a while if it keeps failing' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l circuit-threshold -d 'The failures in a row that open the circuit [default: 5]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l circuit-cooldown -d 'How long the circuit stays open [default: 30s]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l rate -d 'Start attempts no faster than this: 20/s, 100/5s, 1000/h' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l each -d 'Run once for each line, put in place of {} or last' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l now -d 'Run the first attempt right here; exit 75 if workers must go on'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -s q -l quiet -d 'Print no messages, except errors'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -s v -l verbose -d 'Also print each start, and the rule that decided'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l forever -d 'Retry with no count'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l exponential -d 'Double the wait each time'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l until-fail -d 'Succeed when the command fails or times out, to catch a flaky test'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l until-stdout-nonempty -d 'Stdout must have more than white space'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l retry-on-transient -d 'Retry network, rate-limit and lock errors'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l stop-on-timeout -d 'Never retry an attempt that timed out'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -l retry-after -d 'Wait as long as a Retry-After header in the output asks'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -s 0 -l null -d 'Items end with NUL, and are taken byte for byte'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand add" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -s c -l shell -d 'Run a script with bash -eo pipefail' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l options -d 'Take options from this file, as if typed here' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l remove -d 'Delete this definition; the jobs that were made from it stay' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l cron -d 'Retry on this cron schedule instead of a backoff' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l env -d 'Store a variable with the job, by default with its present value' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l cwd -d 'Run in this folder [default: the present one]' -r -f -a "(__fish_complete_directories)"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -s r -l max-retries -d 'Retries after the first attempt [default: 5]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -s a -l attempts -d 'Attempts in all' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -s d -l delay -d 'The first wait: 250ms, 1.5s, 2m [default: 5m]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l backoff -d 'How the wait grows [default: fixed]' -r -f -a "fixed\t'd, d, d'
linear\t'd, 2d, 3d'
exponential\t'd, 2d, 4d'
fibonacci\t'd, d, 2d, 3d, 5d'"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l multiplier -d 'Grow the wait by this factor, at least 1; implies --exponential [default: 2]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l delays -d 'Spell the waits out; the last repeats' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l max-delay -d 'Cap each wait' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l jitter -d 'Vary each wait: full, 20% or 500ms' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l seed -d 'Make the jitter repeatable' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l initial-delay -d 'Wait before the first attempt' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l reset-after -d 'Start the backoff over after an attempt that ran this long' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l delay-from -d 'Wait at least as long as the output asks' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l attempt-timeout -d 'End an attempt that runs longer, with all it started' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l idle-timeout -d 'End an attempt that prints nothing for this long' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l total-timeout -d 'Limit the whole run, waits included' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l kill-after -d 'Time between the timeout signal and SIGKILL [default: 5s]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l timeout-signal -d 'The signal that a timeout sends, by name or number [default: TERM]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l success-exit -d 'The exit codes that are allowed, like 0,2,64-78 [default: 0]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l until-stdout -d 'A line of stdout must match' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l until-stderr -d 'A line of stderr must match' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l while-stdout -d 'No line of stdout may match' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l while-stderr -d 'No line of stderr may match' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l until -d 'This script, given the stdout, must exit 0' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l consecutive -d 'Want this many successes in a row; only failures use up retries' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l retry-on-exit -d 'Retry these exit codes, like 1,7,64-78' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l retry-on -d 'Retry if a line of stdout or stderr matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l retry-on-stderr -d 'Retry if a line of stderr matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l retry-on-stdout -d 'Retry if a line of stdout matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l stop-on-exit -d 'Never retry these exit codes' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l stop-on -d 'Never retry if a line of stdout or stderr matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l stop-on-stderr -d 'Never retry if a line of stderr matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l stop-on-stdout -d 'Never retry if a line of stdout matches' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l retry-if -d 'Retry only if this script, given the stderr, exits 0' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l on-failure -d 'Run after each failed attempt' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l on-retry -d 'Run after the wait, just before the next attempt' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l on-success -d 'Run once, after success' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l on-give-up -d 'Run once, on giving up' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l hook-timeout -d 'Limit each hook or check script [default: 1m]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l concurrency-limit -d 'At most N attempts under NAME at once' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l when-full -d 'What to do when the limit is reached [default: wait]' -r -f -a "wait\t'Wait for a turn'
reject\t'Exit 75'"
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l circuit -d 'Stop calling NAME for a while if it keeps failing' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l circuit-threshold -d 'The failures in a row that open the circuit [default: 5]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l circuit-cooldown -d 'How long the circuit stays open [default: 30s]' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l rate -d 'Start attempts no faster than this: 20/s, 100/5s, 1000/h' -r
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l db -d 'A SQLite file, or a postgres:// or mysql:// URL' -r -F
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -s q -l quiet -d 'Print no messages, except errors'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -s v -l verbose -d 'Also print each start, and the rule that decided'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l forever -d 'Retry with no count'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l exponential -d 'Double the wait each time'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l until-fail -d 'Succeed when the command fails or times out, to catch a flaky test'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l until-stdout-nonempty -d 'Stdout must have more than white space'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l retry-on-transient -d 'Retry network, rate-limit and lock errors'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l stop-on-timeout -d 'Never retry an attempt that timed out'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -l retry-after -d 'Wait as long as a Retry-After header in the output asks'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand define" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "work" -d 'Run jobs as they come due'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "status" -d 'Show counts, workers, and whatever holds jobs back'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "list" -d 'List jobs, newest first'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "show" -d 'Show a job with its attempts'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "logs" -d 'Print an attempt\'s stdout and stderr; the last 1 MiB of each is kept'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "wait" -d 'Wait for jobs to end; exit 0 only if all succeeded'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "run-now" -d 'Put jobs ahead of the backlog; failed or cancelled ones get a fresh set of retries'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "cancel" -d 'Cancel jobs, ending any running attempt'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "pause" -d 'Start no more attempts for the jobs of a name'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "resume" -d 'Undo a pause'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "prune" -d 'Delete ended jobs with their output'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "schema" -d 'Print the SQL that creates the tables, for the kind of database that --db names'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "dashboard" -d 'Serve a web page for the queue, and print its URL'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "add" -d 'Store a job, and print its id once it is on disk'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "define" -d 'Store a command under a name, for applications to ask for with SQL'
complete -c retry-queue -n "__fish_retry_queue_using_subcommand help; and not __fish_seen_subcommand_from work status list show logs wait run-now cancel pause resume prune schema dashboard add define help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
