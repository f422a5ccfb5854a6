<?php
// Computes and sleeps in turn, and prints the seconds of each as the kernel counted them.
// usage: php phases.php COMPUTE_MS SLEEP_MS SECONDS

function compute(float $milliseconds): void
{
    for ($end = hrtime(true) + $milliseconds * 1e6; hrtime(true) < $end;) {
    }
}

/** Seconds on a core, and seconds waiting for one. */
function scheduled(): array
{
    [$cpu, $runnable] = explode(' ', file_get_contents('/proc/thread-self/schedstat'));
    return [$cpu / 1e9, $runnable / 1e9];
}

[, $computeMs, $sleepMs, $seconds] = $argv;
[$cpuBefore, $runnableBefore] = scheduled();
$start = hrtime(true);
while (hrtime(true) < $start + $seconds * 1e9) {
    compute($computeMs);
    if ($sleepMs > 0) {
        usleep((int) ($sleepMs * 1000));
    }
}
$wall = (hrtime(true) - $start) / 1e9;
[$cpu, $runnable] = scheduled();
echo json_encode(['wall' => $wall, 'cpu' => $cpu - $cpuBefore, 'runnable' => $runnable - $runnableBefore]);
