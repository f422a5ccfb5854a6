<?php
// Takes the CPU timer's signal for itself, and computes. Prints the seconds that took, and how many
// of those signals it got.
// usage: php takes_the_signal.php block|default|handle

function compute(): float
{
    for ($start = hrtime(true); hrtime(true) < $start + 3e8;) {
    }
    return (hrtime(true) - $start) / 1e9;
}

$signals = 0;
pcntl_async_signals(true);
match ($argv[1]) {
    'block' => pcntl_sigprocmask(SIG_BLOCK, [SIGURG]),
    'default' => pcntl_signal(SIGURG, SIG_DFL),
    'handle' => pcntl_signal(SIGURG, function () use (&$signals) {
        $signals++;
    }),
};
echo compute(), ' ', $signals + (int) (@pcntl_sigtimedwait([SIGURG], $info, 0, 1) === SIGURG);
