<?php
// A loop whose variables the JIT keeps in registers. Every call must give the same result.

function mix(): float
{
    $sum = 0;
    $half = 0.5;
    for ($n = 0; $n < 30_000; $n++) {
        $sum = ($sum * 3 + $n) & 0xffff;
        $half += 1.5;
    }
    return $sum + $half;
}

for ($end = hrtime(true) + 150_000_000, $calls = 0; hrtime(true) < $end || $calls < 500; $calls++) {
    $results[(string) mix()] = true;
}
echo count($results), " result\n";
