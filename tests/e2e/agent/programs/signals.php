<?php
// Gets a signal in the middle of a job, and prints when its handler ran.
// usage: php signals.php waiting|async|throwing

function compute(): void
{
    for ($end = hrtime(true) + 50_000_000; hrtime(true) < $end;) {
    }
}

pcntl_async_signals($argv[1] === 'async');
pcntl_signal(SIGUSR1, fn () => print('handler '));
$broken = '[' . str_repeat('1,', 1_000_000);
echo 'debit ';
posix_kill(getmypid(), SIGUSR1);
if ($argv[1] === 'throwing') {
    try {
        json_decode($broken, flags: JSON_THROW_ON_ERROR);
    } catch (JsonException) {
        echo 'caught ';
    }
}
compute();
echo 'credit ';
pcntl_signal_dispatch();
