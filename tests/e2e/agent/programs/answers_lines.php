<?php
// Waits for lines on standard input, and computes for 5 ms after each.
function answer(): void
{
    $end = hrtime(true) + 5_000_000;
    while (hrtime(true) < $end);
}

echo "ready\n";
while (fgets(STDIN) !== false) {
    answer();
    echo "done\n";
}
