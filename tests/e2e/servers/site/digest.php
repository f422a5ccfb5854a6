<?php
// Computes and waits, and answers with the same text each time, which depends on every step.

$digest = $_GET['of'];
for ($round = 1; $round <= 4; $round++) {
    for ($n = 0; $n < 20_000; $n++) {
        $digest = md5("$n$digest");
    }
    echo "$digest ", var_export(time_nanosleep(0, 2_000_000), true), "\n";
}
