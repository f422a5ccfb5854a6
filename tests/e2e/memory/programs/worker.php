<?php
// A worker whose jobs take turns: one leaks a little, one makes garbage, and one renews a cache
// of a fixed size. It ends when it has leaked the given megabytes.

function leak(int $job): void
{
    for ($i = 0; $i < 64; $i++) {
        $GLOBALS['leaked'][$job >> 3][] = str_pad("$job $i", 990); // 1 KiB
    }
}

function garbage(): void
{
    for ($rows = [], $i = 0; $i < 320; $i++) {
        $rows[] = str_repeat('g', 990);
    }
}

function renewCache(int $job): void
{
    for ($i = 0; $i < 160; $i++) {
        $GLOBALS['cache'][($job * 160 + $i) % 4000] = str_pad("$job $i", 990, 'c');
    }
}

$jobs = $argv[1] * 16;
for ($job = 0; $job < $jobs; $job++) {
    hotframe_begin('Garbage');
    garbage();
    hotframe_begin('Leak');
    leak($job);
    hotframe_begin('Cache');
    renewCache($job);
    hotframe_end();
}
