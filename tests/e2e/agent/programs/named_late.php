<?php
// A script, or a job in it, gets its route after its first samples have left.

function before_the_name(): void
{
    usleep(1_200_000);
}

if ($argv[1] === 'job') {
    hotframe_begin('job');
}
before_the_name();
hotframe_route('named');
