<?php
// Rounds of a real library's work, which can be made slower by an exact share.
// usage: php regression.php LIBRARY ROUNDS script|requests|waits SHARE FUNCTIONS compute|wait
//
// With "requests" each round is a request, and with "waits" it also waits, as for a database. The
// slowdown is SHARE of the time that the rest took, and FUNCTIONS functions take turns at it.

require __DIR__ . '/libraries.php';

const PORTION_NS = 1_000_000;

/** Nanoseconds of computing and waiting, without the time spent in the queue for a core. */
function own_time(): int
{
    static $file;
    $file ??= fopen('/proc/thread-self/schedstat', 'r');
    rewind($file);
    return hrtime(true) - (int) explode(' ', fread($file, 100))[1];
}

[, $library, $rounds, $mode, $share, $functions, $how] = $argv;
$body = $how === 'wait'
    ? 'usleep(intdiv($ns, 1000));'
    : 'for ($end = hrtime(true) + $ns; hrtime(true) < $end;) for ($i = 0; $i < 1000; $i++);';
for ($n = 0; $n < $functions; $n++) {
    eval("function slowdown$n(int \$ns): void { $body }");
}

$round = workload($library);
$owed = $turn = 0;
for ($i = 0; $i < $rounds; $i++) {
    $mode === 'script' || hotframe_begin('/job');
    $start = own_time();
    $round();
    $mode === 'waits' && usleep(600);
    $paid = own_time();
    for ($owed += $share * ($paid - $start); $owed > 0; $paid = $now) {
        ('slowdown' . $turn++ % $functions)((int) min($owed, PORTION_NS));
        $owed -= ($now = own_time()) - $paid;
    }
    $mode === 'script' || hotframe_end();
}
