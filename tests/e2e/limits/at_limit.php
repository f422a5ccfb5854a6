<?php
// usage: at_limit.php WHAT SIZE. Waits in a state of that size.

function wait(): void
{
    for ($i = 0; $i < 10; $i++) {
        usleep(10_000);
    }
}

function depth(int $frames): void
{
    $frames > 1 ? depth($frames - 1) : wait();
}

function chain(int $waiting): Generator
{
    $waiting > 0 ? yield from chain($waiting - 1) : yield wait();
}

function generators(int $waiting): void
{
    chain($waiting)->current();
}

function name(int $length): void
{
    $name = str_repeat('f', $length);
    eval("function $name() { wait(); }");
    $name();
}

function texts(int $length): void
{
    hotframe_begin(str_repeat('r', $length));
    hotframe_label('key', str_repeat('v', $length));
    wait();
    hotframe_end();
}

function labels(int $count): void
{
    for ($i = 1; $i <= $count; $i++) {
        hotframe_label(sprintf('%064d', $i), 'v');
    }
    wait();
}

ini_set('memory_limit', '-1');
$argv[1]((int) $argv[2]);
