<?php
// A request that does a given amount of work, 20 frames deep. On the command line it prints how
// much takes 5 ms.

function descend(int $depth, int $rounds): int
{
    if ($depth > 0) {
        return descend($depth - 1, $rounds) + 1;
    }
    $sum = 0;
    for ($i = 0; $i < $rounds; $i++) {
        $sum += strlen(json_encode(['id' => $i, 'name' => "user $i"]));
    }
    return $sum;
}

if (PHP_SAPI === 'cli') {
    $start = hrtime(true);
    descend(20, 1_000_000);
    echo intdiv(1_000_000 * 5_000_000, hrtime(true) - $start);
} else {
    echo descend(20, (int) $_GET['rounds']);
}
