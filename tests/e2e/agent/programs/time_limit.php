<?php
// Waits under a time limit, and prints the seconds of it that went, and those that the threads used.

function cpu_seconds(int $clock): float
{
    global $libc;
    $time = $libc->new('long[2]');
    $libc->clock_gettime($clock, $time);
    return $time[0] + $time[1] / 1e9;
}

$libc = FFI::cdef('int getitimer(int, long *); int clock_gettime(int, long *);');
// The kernel's numbers for the clocks that ITIMER_PROF goes by: the process's, and this thread's.
[$process, $thread] = [~0 << 3, ~0 << 3 | 4];
set_time_limit(30);
$start = hrtime(true);
[$allBefore, $ownBefore] = [cpu_seconds($process), cpu_seconds($thread)];
while (cpu_seconds($process) - cpu_seconds($thread) - $allBefore + $ownBefore < 0.1 && hrtime(true) < $start + 30e9) {
    usleep(200_000);
}
$own = cpu_seconds($thread) - $ownBefore;
$agent = cpu_seconds($process) - $allBefore - $own;
sleep(1); // for the collector's next round
$later = cpu_seconds($process) - $allBefore - $own - $agent;
$timer = $libc->new('long[4]');
$libc->getitimer(2, $timer);
echo json_encode(['gone' => 30 - $timer[2] - $timer[3] / 1e6, 'own' => $own, 'agent' => $agent, 'later' => $later]);
