<?php
// A worker whose jobs take turns: one leaks a little, one makes garbage, and one renews a cache
// of a fixed size. It ends when it has leaked the given megabytes.

function leak(int $job): void
{
    for ($i = 0; $i < 8; $i++) {
        $GLOBALS['leaked'][$job >> 6][] = str_pad("$job $i", 990); // 1 KiB
    }
}

function garbage(): void
{
    for ($rows = [], $i = 0; $i < 40; $i++) {
        $rows[] = str_repeat('g', 990);
    }
}

function renewCache(int $job): void
{
    for ($i = 0; $i < 20; $i++) {
        $GLOBALS['cache'][($job * 20 + $i) % 4000] = str_pad("$job $i", 990, 'c');
    }
}

$jobs = $argv[1] * 128;
for ($job = 0; $job < $jobs; $job++) {
    hotframe_begin('Garbage');
    garbage();
    hotframe_begin('Leak');
    leak($job);
    hotframe_begin('Cache');
    renewCache($job);
    hotframe_end();
}
