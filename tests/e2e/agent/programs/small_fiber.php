<?php
// Computes in fibers whose C stacks are as full as they may be, and prints how deep they went.
// usage: php small_fiber.php DEPTH

function descend(int $depth): int
{
    if ($depth > 0) {
        return 1 + array_map('descend', [$depth - 1])[0];
    }
    for ($i = 0; $i < 3e6; $i++) {
    }
    return 0;
}

ini_set('fiber.stack_size', '128K');
(new Fiber(fn () => print(descend((int) $argv[1]))))->start();
