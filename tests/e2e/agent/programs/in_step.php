<?php
// Takes turns between two functions, in step with the clock.
// usage: php in_step.php MICROSECONDS_OF_A_CYCLE SECONDS

function first(int $half) { while (intdiv(hrtime(true), $half) % 2 == 0); }
function second(int $half) { while (intdiv(hrtime(true), $half) % 2 == 1); }

hotframe_route('cycles');
for ($end = hrtime(true) + $argv[2] * 1e9; hrtime(true) < $end;) {
    first($argv[1] * 500);
    second($argv[1] * 500);
}
