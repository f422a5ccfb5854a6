<?php
// Waits for a full pipe and then sleeps, with no look at the interrupt flag in between.

function both(string $text): void
{
    echo $text;
    usleep(500_000);
}

both(str_repeat('x', 1 << 20));
