<?php
// Waits in ever new functions, whose long names fill the agent's catalog several times.

$padding = str_repeat('x', 2000);
for ($chain = 0; $chain < 60; $chain++) {
    $code = "function f{$chain}_50_$padding() { usleep(3000); }";
    for ($depth = 0; $depth < 50; $depth++) {
        $code .= "function f{$chain}_{$depth}_$padding() { f{$chain}_" . ($depth + 1) . "_$padding(); }";
    }
    eval($code);
    "f{$chain}_0_$padding"();
    // The ticker often wakes together with the wait. A call now would overwrite a frame that it is reading.
    for ($i = 0; $i < 500_000; $i++) {
    }
    usleep(5000);
}
