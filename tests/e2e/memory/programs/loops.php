<?php
// Loops that do little but allocate, each with another sign of how far it has come, or none.
// usage: php loops.php KIND ROUNDS [ROUNDS_PER_JOB]

function copies(string $text): string
{
    for ($i = 0; $i < 4096; $i++) {
        $copy = $text . $text;
    }
    return $copy;
}

function rounds(int $count): Generator
{
    for ($round = 0.0; $round < $count; $round++) {
        yield;
    }
}

function splitLines(int $rounds): array
{
    $file = tmpfile();
    for ($lines = str_repeat(str_repeat('abc,', 200) . "\n", 100), $i = 0; $i < 200; $i++) {
        fwrite($file, $lines);
    }
    for ($left = $rounds / 500.0; $left > 0; $left--) {
        for (rewind($file); $line = fgets($file);) {
            $fields = explode(',', $line);
        }
    }
    return $fields;
}

[$kind, $rounds, $text] = [$argv[1], (int) $argv[2], str_repeat('s', 19)];
if ($kind === 'up') {
    for ($round = 0; $round < $rounds; $round++) {
        copies($text);
    }
} elseif ($kind === 'down') {
    while ($rounds--) {
        copies($text);
    }
} elseif ($kind === 'array') {
    foreach (array_fill(0, $rounds, $text) as $item) {
        copies($item);
    }
} elseif ($kind === 'generator') {
    foreach (rounds($rounds) as $nothing) {
        copies($text);
    }
} elseif ($kind === 'file') {
    splitLines($rounds);
} elseif ($kind === 'jobs') {
    $roundsPerJob = (int) ($argv[3] ?? 400);
    for ($job = 0; $job < $rounds / $roundsPerJob; $job++) {
        hotframe_begin('Copies');
        hotframe_label('job', "$job");
        for ($round = 0.0; $round < $roundsPerJob; $round++) {
            copies($text);
        }
    }
} elseif ($kind === 'none') {
    for ($round = 0.0; $round < $rounds; $round++) {
        copies($text);
    }
}
