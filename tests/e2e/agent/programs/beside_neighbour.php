<?php
// Prints how many interrupts another extension saw, after it has asked for three.
// usage: php beside_neighbour.php startup|later

function compute(): void
{
    for ($end = hrtime(true) + 60_000_000; hrtime(true) < $end;) {
    }
}

if ($argv[1] === 'later') {
    neighbour_hook();
}
usleep(1000); // a tick may have been under way
$before = neighbour_interrupt();
compute();
neighbour_interrupt();
compute();
neighbour_interrupt();
compute();
echo neighbour_interrupt() - $before;
