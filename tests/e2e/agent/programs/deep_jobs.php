<?php
// For each line of input, runs a job of that many seconds, 100 frames deep in stacks that share nothing.

function left(int $depth): void
{
    $depth === 0 ? usleep(300) : (mt_rand(0, 1) ? left($depth - 1) : right($depth - 1));
}

function right(int $depth): void
{
    $depth === 0 ? usleep(300) : (mt_rand(0, 1) ? left($depth - 1) : right($depth - 1));
}

while ($seconds = fgets(STDIN)) {
    hotframe_begin('deep');
    for ($end = hrtime(true) + $seconds * 1e9; hrtime(true) < $end;) {
        left(100);
    }
    hotframe_end();
    echo "done\n";
}
