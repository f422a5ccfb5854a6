<?php
// Leaves a generator and two fibers suspended, so that the engine runs their `finally`.

function generator(): Generator
{
    try {
        yield;
    } finally {
        usleep(50_000);
    }
}

function in_fiber(): void
{
    try {
        Fiber::suspend();
    } finally {
        usleep(50_000);
    }
}

$generator = generator();
$generator->current();
$atShutdown = new Fiber('in_fiber');
$atShutdown->start();
$dropped = new Fiber(fn () => in_fiber()); // dropped
$dropped->start();
unset($dropped);
