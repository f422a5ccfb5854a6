<?php
// One request that computes and sleeps in turns.
// usage: php bursts.php MICROSECONDS SECONDS

function compute(float $microseconds): void
{
    for ($end = hrtime(true) + $microseconds * 1e3; hrtime(true) < $end;) {
    }
}

hotframe_route('bursts');
for ($end = hrtime(true) + $argv[2] * 1e9; hrtime(true) < $end;) {
    compute(3 * $argv[1]);
    usleep((int) $argv[1]);
}
