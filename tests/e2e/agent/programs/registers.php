<?php
// Loops whose variables the JIT keeps in registers. Every call must give the same result.

class Hash
{
    public function __get(string $name): int
    {
        return ((int) $name * 19 + 582) % 1000003;
    }
}

function chain($x)
{
    for ($n = 0; $n < 300; $n++) {
        $x = (new Hash())->{"$x"};
    }
    return $x;
}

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

if (defined('LATE_JIT_MODE')) {
    ini_set('opcache.jit', LATE_JIT_MODE);
}
for ($end = hrtime(true) + 150_000_000, $calls = 0; hrtime(true) < $end || $calls < 500; $calls++) {
    $results[mix() . ' ' . chain(1)] = true;
}
echo count($results), " result\n";
