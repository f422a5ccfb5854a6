<?php
// A worker whose every job leaks about 64 KiB in some way, or else renews entries of a cache of 32 MiB.
// usage: php changes.php WAY JOBS

class Tally
{
    public $seen = 0;
    public $a, $b, $c, $d, $e, $f, $g, $h, $i, $j, $k, $l; // 256 bytes
}

function leak(string $way, int $job): void
{
    static $batches = [];
    static $texts = [];
    if ($way === 'objects that change') {
        for ($i = 0; $i < 256; $i++) {
            $batches[$job][] = new Tally();
        }
        foreach ($batches[$job - 1] ?? [] as $tally) {
            $tally->seen++;
        }
    } elseif ($way === 'strings that move') {
        for ($i = 0; $i < 64; $i++) {
            $texts[$job][$i] = str_pad("$job $i", 100);
        }
        for ($i = 0; $job > 0 && $i < 64; $i++) {
            $texts[$job - 1][$i] .= str_repeat('+', 890);
        }
    } else {
        for ($i = 0; $i < 64; $i++) {
            $twin = str_repeat('l', 990);
            unset($twin);
            $texts[$job][] = str_repeat('l', 990);
        }
    }
}

function renewCache(int $job): void
{
    static $cache = [];
    for ($i = 0; $i < 128; $i++) {
        $cache[($job * 128 + $i) % 65536] = str_repeat('c', 480);
    }
}

// The estimates are cut to the size of the heap, which would hide a cache that is overrated.
for ($job = 0; $argv[1] === 'none' && $job < 2000; $job++) {
    hotframe_begin('Ballast');
    $ballast[] = str_repeat('b', 60000);
}
for ($job = 0; $job < $argv[2]; $job++) {
    hotframe_begin('Job');
    $argv[1] === 'none' ? renewCache($job) : leak($argv[1], $job);
    hotframe_end();
}
echo memory_get_usage();
