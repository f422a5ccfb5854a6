<?php
// Spends most of its time on a line that calls nothing and cannot fail.

function mix(int $a, int $b): int
{
    for ($i = 0; $i < 10000; $i++) {
        $a = ($a + $b - $i + $a - $b + $i - $a + $b - $i + $a - $b + $i - $a + $b + $i) & 0xffff; // long
        $b = $a ^ $i;
    }
    return $a;
}

for ($end = hrtime(true) + 7e8; hrtime(true) < $end;) {
    mix(1, 2);
}
