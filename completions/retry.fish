complete -c retry -s c -l shell -d 'Run a script with bash -eo pipefail' -r
complete -c retry -l options -d 'Take options from this file, as if typed here' -r -F
complete -c retry -s r -l max-retries -d 'Retries after the first attempt [default: 3]' -r
complete -c retry -s a -l attempts -d 'Attempts in all' -r
complete -c retry -s d -l delay -d 'The first wait: 250ms, 1.5s, 2m [default: 1s]' -r
complete -c retry -l backoff -d 'How the wait grows [default: fixed]' -r -f -a "fixed\t'd, d, d'
linear\t'd, 2d, 3d'
exponential\t'd, 2d, 4d'
fibonacci\t'd, d, 2d, 3d, 5d'"
complete -c retry -l multiplier -d 'Grow the wait by this factor, at least 1; implies --exponential [default: 2]' -r
complete -c retry -l delays -d 'Spell the waits out; the last repeats' -r
complete -c retry -l max-delay -d 'Cap each wait' -r
complete -c retry -l jitter -d 'Vary each wait: full, 20% or 500ms' -r
complete -c retry -l seed -d 'Make the jitter repeatable' -r
complete -c retry -l initial-delay -d 'Wait before the first attempt' -r
complete -c retry -l reset-after -d 'Start the backoff over after an attempt that ran this long' -r
complete -c retry -l delay-from -d 'Wait at least as long as the output asks' -r
complete -c retry -l attempt-timeout -d 'End an attempt that runs longer, with all it started' -r
complete -c retry -l idle-timeout -d 'End an attempt that prints nothing for this long' -r
complete -c retry -l total-timeout -d 'Limit the whole run, waits included' -r
complete -c retry -l kill-after -d 'Time between the timeout signal and SIGKILL [default: 5s]' -r
complete -c retry -l timeout-signal -d 'The signal that a timeout sends, by name or number [default: TERM]' -r
complete -c retry -l success-exit -d 'The exit codes that are allowed, like 0,2,64-78 [default: 0]' -r
complete -c retry -l until-stdout -d 'A line of stdout must match' -r
complete -c retry -l until-stderr -d 'A line of stderr must match' -r
complete -c retry -l while-stdout -d 'No line of stdout may match' -r
complete -c retry -l while-stderr -d 'No line of stderr may match' -r
complete -c retry -l until -d 'This script, given the stdout, must exit 0' -r
complete -c retry -l consecutive -d 'Want this many successes in a row; only failures use up retries' -r
complete -c retry -l retry-on-exit -d 'Retry these exit codes, like 1,7,64-78' -r
complete -c retry -l retry-on -d 'Retry if a line of stdout or stderr matches' -r
complete -c retry -l retry-on-stderr -d 'Retry if a line of stderr matches' -r
complete -c retry -l retry-on-stdout -d 'Retry if a line of stdout matches' -r
complete -c retry -l stop-on-exit -d 'Never retry these exit codes' -r
complete -c retry -l stop-on -d 'Never retry if a line of stdout or stderr matches' -r
complete -c retry -l stop-on-stderr -d 'Never retry if a line of stderr matches' -r
complete -c retry -l stop-on-stdout -d 'Never retry if a line of stdout matches' -r
complete -c retry -l retry-if -d 'Retry only if this script, given the stderr, exits 0' -r
complete -c retry -l on-failure -d 'Run after each failed attempt' -r
complete -c retry -l on-retry -d 'Run after the wait, just before the next attempt' -r
complete -c retry -l on-success -d 'Run once, after success' -r
complete -c retry -l on-give-up -d 'Run once, on giving up' -r
complete -c retry -l hook-timeout -d 'Limit each hook or check script [default: 1m]' -r
complete -c retry -l concurrency-limit -d 'At most N attempts under NAME at once' -r
complete -c retry -l when-full -d 'What to do when the limit is reached [default: wait]' -r -f -a "wait\t'Wait for a turn'
reject\t'Exit 75'"
complete -c retry -l circuit -d 'Stop calling NAME for a while if it keeps failing' -r
complete -c retry -l circuit-threshold -d 'The failures in a row that open the circuit [default: 5]' -r
complete -c retry -l circuit-cooldown -d 'How long the circuit stays open [default: 30s]' -r
complete -c retry -l rate -d 'Start attempts no faster than this: 20/s, 100/5s, 1000/h' -r
complete -c retry -l wait-for -d 'First wait for HOST:PORT, a URL, unix:PATH or file:PATH' -r
complete -c retry -l wait-timeout -d 'Exit 124 if they are not ready by then; 0 is none [default: 1m]' -r
complete -c retry -l each -d 'Run once for each line, put in place of {} or last' -r -F
complete -c retry -s j -l jobs -d 'Attempts at once [default: cores]' -r
complete -c retry -l failed-to -d 'List the items that did not succeed, fit for --each' -r -F
complete -c retry -l resume -d 'Note each item here once it is done, and skip those already here' -r -F
complete -c retry -l log-dir -d 'Keep each attempt\'s stdout and stderr in this folder' -r -f -a "(__fish_complete_directories)"
complete -c retry -l spool-limit -d 'The most of a stream to hold or record [default: 4GiB, or half the free space]' -r
complete -c retry -l name -d 'What notices and events call the run [default: the program]' -r
complete -c retry -l events -d 'Append JSON Lines to this file as things happen' -r -F
complete -c retry -l completions -d 'Print the completion script for a shell' -r -f -a "bash\t''
elvish\t''
fish\t''
powershell\t''
zsh\t''"
complete -c retry -l forever -d 'Retry with no count'
complete -c retry -l exponential -d 'Double the wait each time'
complete -c retry -l until-fail -d 'Succeed when the command fails or times out, to catch a flaky test'
complete -c retry -l until-stdout-nonempty -d 'Stdout must have more than white space'
complete -c retry -l retry-on-transient -d 'Retry network, rate-limit and lock errors'
complete -c retry -l stop-on-timeout -d 'Never retry an attempt that timed out'
complete -c retry -l retry-after -d 'Wait as long as a Retry-After header in the output asks'
complete -c retry -s 0 -l null -d 'Items end with NUL, and are taken byte for byte'
complete -c retry -l keep-order -d 'Deliver output in the order of the list'
complete -c retry -l fail-fast -d 'Start nothing more once an item gives up'
complete -c retry -l live -d 'Pass on every attempt\'s stdout as it comes'
complete -c retry -l hold -d 'Deliver only the last attempt\'s stdout, wherever it goes'
complete -c retry -l no-replay -d 'Leave stdin and <(...) alone, so each attempt goes on where the last stopped'
complete -c retry -s q -l quiet -d 'Print no messages, except errors'
complete -c retry -s v -l verbose -d 'Also print each start, and the rule that decided'
complete -c retry -l plan -d 'Print the waits and the worst case; run nothing'
complete -c retry -s h -l help -d 'Print help (see more with \'--help\')'
complete -c retry -s V -l version -d 'Print version'
