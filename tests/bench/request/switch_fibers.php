<?php
// Reads the name of a loop from standard input, runs it, and prints the nanoseconds of one round.

const ROUNDS = 5_000;

// A round is one switch.
function takeTurns(Closure $first): void
{
    $fiber = new Fiber(function () use ($first): void {
        $first();
        for ($i = 0; $i < ROUNDS / 2; $i++) Fiber::suspend();
    });
    for ($fiber->start(); !$fiber->isTerminated(); $fiber->resume());
}

$isLoaded = extension_loaded('hotframe');
$loops = [
    'switch within a request' => fn() => takeTurns(fn() => null),
    'switch between labels' => fn() => takeTurns(fn() => $isLoaded && hotframe_label('tenant', 'north')),
    'switch between requests' => fn() => takeTurns(fn() => $isLoaded && hotframe_begin('job')),
];
echo json_encode(array_keys($loops)), "\n";
while ($name = fgets(STDIN)) {
    $start = hrtime(true);
    $loops[trim($name)]();
    echo (hrtime(true) - $start) / ROUNDS, "\n";
}
