<?php
// Computes for 8 ms of CPU time and sleeps for 40 ms in turn. It prints the seconds for which each of
// the two waited for a core, as the kernel counted them.

function scheduled(int $field): float
{
    return explode(' ', file_get_contents('/proc/thread-self/schedstat'))[$field] / 1e9;
}

function compute(): void
{
    for ($end = scheduled(0) + 0.008; scheduled(0) < $end;) {
        md5(str_repeat('x', 10000));
    }
}

$queued = ['compute' => 0, 'usleep' => 0];
for ($turn = 0; $turn < 50; $turn++) {
    $start = scheduled(1);
    compute();
    $computed = scheduled(1);
    usleep(40000);
    $queued['compute'] += $computed - $start;
    $queued['usleep'] += scheduled(1) - $computed;
}
echo json_encode($queued);
