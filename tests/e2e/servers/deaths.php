<?php
// Requests that are over, or dead, before the agent's next delivery.

function last_work(): void
{
    for ($i = 0; $i < 10; $i++) {
        usleep(5000);
    }
}

hotframe_label('tenant', 'acme');
if (PHP_SAPI === 'cli') {
    hotframe_begin('finished');
    hotframe_begin('fatal');
}
last_work();
if (isset($_GET['name'])) {
    hotframe_route($_GET['name']);
}
if ($signal = (int) ($_GET['signal'] ?? $argv[1] ?? 0)) {
    posix_kill(getmypid(), $signal);
    sleep(60);
}
