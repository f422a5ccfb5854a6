<?php
// Prints all that PHP tells about its memory, after each of many kinds of work. The work is seeded,
// so every run prints the same.

function report(string $after): void
{
    printf(
        "%s: %d %d %d %d\n",
        $after,
        memory_get_usage(),
        memory_get_usage(true),
        memory_get_peak_usage(),
        memory_get_peak_usage(true),
    );
}

function churn(array &$kept, int $rounds): void
{
    for ($i = 0; $i < $rounds; $i++) {
        $slot = mt_rand(0, 2000);
        $kept[$slot] = match (mt_rand(0, 5)) {
            0 => str_repeat('s', mt_rand(1, 3000)),
            1 => str_repeat('l', mt_rand(3000, $slot < 20 ? 1500000 : 9000)),
            2 => range(0, mt_rand(1, 200)),
            3 => (object) ['slot' => $slot, 'text' => "number $i"],
            4 => fn () => $slot,
            5 => null,
        };
        if (is_string($kept[$slot])) {
            $kept[$slot] .= str_repeat('+', mt_rand(0, 500));
        }
    }
}

function job(string $name): void
{
    if (function_exists('hotframe_begin')) {
        hotframe_begin($name);
    }
}

mt_srand(7);
$kept = [];
for ($round = 0; $round < 5; $round++) {
    churn($kept, 20000);
    report('churn');
    $huge = str_repeat('h', 5 << 20);
    $chunkSized = str_repeat('c', (2 << 20) - 100);
    report('huge blocks');
    $huge = $chunkSized = null;
    $kept = array_slice($kept, 0, 50);
    printf("gc_mem_caches: %d\n", gc_mem_caches());
    report('gc_mem_caches');
}

$fibers = array_map(fn () => new Fiber(function () {
    for ($own = [];; Fiber::suspend()) {
        churn($own, 300);
    }
}), range(1, 4));
for ($round = 0; $round < 20; $round++) {
    foreach ($fibers as $fiber) {
        $fiber->isStarted() ? $fiber->resume() : $fiber->start();
    }
}
report('fibers');
$fibers = $fiber = null;
gc_collect_cycles();

foreach ([20 << 20, 1 << 10, 40 << 20, 1 << 10] as $bytes) {
    job('first');
    report('a job has begun');
    strlen(str_repeat('j', $bytes) . $round);
    report('a job is over');
}
if (function_exists('memory_reset_peak_usage')) {
    job('second');
    memory_reset_peak_usage();
    report('a reset');
}

if (extension_loaded('ffi')) {
    for ($i = 0; $i < 3000; $i++) {
        FFI::free(FFI::cdef()->new('char[100]', false));
    }
    report('FFI');
}

if (function_exists('pcntl_fork')) {
    $child = pcntl_fork();
    if ($child > 0) {
        pcntl_waitpid($child, $status);
        echo "the child's status: $status\n";
    }
    churn($kept, 20000);
    report($child > 0 ? 'the parent' : 'the child');
}

ob_start();
phpinfo(INFO_GENERAL);
echo preg_match('/Zend Memory Manager => \w+/', ob_get_clean(), $line) ? $line[0] : '', "\n";
