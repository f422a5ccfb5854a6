<?php
// Works until the agent has sent some batches, and prints what the process holds.

function work(int $number): void
{
    eval("(fn () => usleep(1000 + $number % 2))();");
}

set_time_limit(60);
for ($number = 0, $end = hrtime(true) + 1e9; hrtime(true) < $end;) {
    work($number++);
}
preg_match('/VmPeak:\s*(\d+)/', file_get_contents('/proc/self/status'), $peak);
echo json_encode([
    'peak_kib' => (int) $peak[1],
    'threads' => count(glob('/proc/self/task/*')),
    'descriptors' => array_values(array_filter(array_map(
        fn ($link) => (int) basename($link) > 2 ? @readlink($link) : false,
        glob('/proc/self/fd/*'),
    ))),
]);
