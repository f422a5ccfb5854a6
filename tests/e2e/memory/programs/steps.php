<?php
// A job that holds 4, 8 and 12 MiB, and then nothing. It stays at each for a hundred ticks.

hotframe_begin('Steps');
for ($blocks = [], $step = 1; $step <= 4; $step++) {
    $blocks = $step < 4 ? [...$blocks, str_repeat('s', $argc << 22)] : [];
    for ($wait = 0; $wait < 10; $wait++) {
        usleep(10000);
    }
}
