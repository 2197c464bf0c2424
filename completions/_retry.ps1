
using namespace System.Management.Automation
using namespace System.Management.Automation.Language

Register-ArgumentCompleter -Native -CommandName 'retry' -ScriptBlock {
    param($wordToComplete, $commandAst, $cursorPosition)

    $commandElements = $commandAst.CommandElements
    $command = @(
        'retry'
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
        'retry' {
            [CompletionResult]::new('-c', '-c', [CompletionResultType]::ParameterName, 'Run a script with bash -eo pipefail')
            [CompletionResult]::new('--shell', '--shell', [CompletionResultType]::ParameterName, 'Run a script with bash -eo pipefail')
            [CompletionResult]::new('--options', '--options', [CompletionResultType]::ParameterName, 'Take options from this file, as if typed here')
            [CompletionResult]::new('-r', '-r', [CompletionResultType]::ParameterName, 'Retries after the first attempt [default: 3]')
            [CompletionResult]::new('--max-retries', '--max-retries', [CompletionResultType]::ParameterName, 'Retries after the first attempt [default: 3]')
            [CompletionResult]::new('-a', '-a', [CompletionResultType]::ParameterName, 'Attempts in all')
            [CompletionResult]::new('--attempts', '--attempts', [CompletionResultType]::ParameterName, 'Attempts in all')
            [CompletionResult]::new('-d', '-d', [CompletionResultType]::ParameterName, 'The first wait: 250ms, 1.5s, 2m [default: 1s]')
            [CompletionResult]::new('--delay', '--delay', [CompletionResultType]::ParameterName, 'The first wait: 250ms, 1.5s, 2m [default: 1s]')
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
            [CompletionResult]::new('--wait-for', '--wait-for', [CompletionResultType]::ParameterName, 'First wait for HOST:PORT, a URL, unix:PATH or file:PATH')
            [CompletionResult]::new('--wait-timeout', '--wait-timeout', [CompletionResultType]::ParameterName, 'Exit 124 if they are not ready by then; 0 is none [default: 1m]')
            [CompletionResult]::new('--each', '--each', [CompletionResultType]::ParameterName, 'Run once for each line, put in place of {} or last')
            [CompletionResult]::new('-j', '-j', [CompletionResultType]::ParameterName, 'Attempts at once [default: cores]')
            [CompletionResult]::new('--jobs', '--jobs', [CompletionResultType]::ParameterName, 'Attempts at once [default: cores]')
            [CompletionResult]::new('--failed-to', '--failed-to', [CompletionResultType]::ParameterName, 'List the items that did not succeed, fit for --each')
            [CompletionResult]::new('--resume', '--resume', [CompletionResultType]::ParameterName, 'Note each item here once it is done, and skip those already here')
            [CompletionResult]::new('--log-dir', '--log-dir', [CompletionResultType]::ParameterName, 'Keep each attempt''s stdout and stderr in this folder')
            [CompletionResult]::new('--spool-limit', '--spool-limit', [CompletionResultType]::ParameterName, 'The most of a stream to hold or record [default: 4GiB, or half the free space]')
            [CompletionResult]::new('--name', '--name', [CompletionResultType]::ParameterName, 'What notices and events call the run [default: the program]')
            [CompletionResult]::new('--events', '--events', [CompletionResultType]::ParameterName, 'Append JSON Lines to this file as things happen')
            [CompletionResult]::new('--completions', '--completions', [CompletionResultType]::ParameterName, 'Print the completion script for a shell')
            [CompletionResult]::new('--forever', '--forever', [CompletionResultType]::ParameterName, 'Retry with no count')
            [CompletionResult]::new('--exponential', '--exponential', [CompletionResultType]::ParameterName, 'Double the wait each time')
            [CompletionResult]::new('--until-fail', '--until-fail', [CompletionResultType]::ParameterName, 'Succeed when the command fails or times out, to catch a flaky test')
            [CompletionResult]::new('--until-stdout-nonempty', '--until-stdout-nonempty', [CompletionResultType]::ParameterName, 'Stdout must have more than white space')
            [CompletionResult]::new('--retry-on-transient', '--retry-on-transient', [CompletionResultType]::ParameterName, 'Retry network, rate-limit and lock errors')
            [CompletionResult]::new('--stop-on-timeout', '--stop-on-timeout', [CompletionResultType]::ParameterName, 'Never retry an attempt that timed out')
            [CompletionResult]::new('--retry-after', '--retry-after', [CompletionResultType]::ParameterName, 'Wait as long as a Retry-After header in the output asks')
            [CompletionResult]::new('-0', '-0', [CompletionResultType]::ParameterName, 'Items end with NUL, and are taken byte for byte')
            [CompletionResult]::new('--null', '--null', [CompletionResultType]::ParameterName, 'Items end with NUL, and are taken byte for byte')
            [CompletionResult]::new('--keep-order', '--keep-order', [CompletionResultType]::ParameterName, 'Deliver output in the order of the list')
            [CompletionResult]::new('--fail-fast', '--fail-fast', [CompletionResultType]::ParameterName, 'Start nothing more once an item gives up')
            [CompletionResult]::new('--live', '--live', [CompletionResultType]::ParameterName, 'Pass on every attempt''s stdout as it comes')
            [CompletionResult]::new('--hold', '--hold', [CompletionResultType]::ParameterName, 'Deliver only the last attempt''s stdout, wherever it goes')
            [CompletionResult]::new('--no-replay', '--no-replay', [CompletionResultType]::ParameterName, 'Leave stdin and <(...) alone, so each attempt goes on where the last stopped')
            [CompletionResult]::new('-q', '-q', [CompletionResultType]::ParameterName, 'Print no messages, except errors')
            [CompletionResult]::new('--quiet', '--quiet', [CompletionResultType]::ParameterName, 'Print no messages, except errors')
            [CompletionResult]::new('-v', '-v', [CompletionResultType]::ParameterName, 'Also print each start, and the rule that decided')
            [CompletionResult]::new('--verbose', '--verbose', [CompletionResultType]::ParameterName, 'Also print each start, and the rule that decided')
            [CompletionResult]::new('--plan', '--plan', [CompletionResultType]::ParameterName, 'Print the waits and the worst case; run nothing')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
