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

class Reader
{
    public function __construct(private int $left) {}

    public function next(): bool
    {
        return $this->left-- > 0;
    }
}

class Importer
{
    public function __construct(private Reader $reader) {}

    public function run(string $text): void
    {
        while ($this->reader->next()) {
            copies($text);
        }
    }
}

// As with a database's cursor, only the rows show how far it is.
function fetch(int $rounds): ?array
{
    static $id = 0.0;
    return $id++ < $rounds ? ['name' => 'Copies', 'id' => (int) $id] : null;
}

// Each block has room for all that is appended to it.
function appends(string $letter): string
{
    for ($i = 0; $i < 10; $i++) {
        for ($text = str_repeat($letter, 2600), $added = 0; $added < 400; $added++) {
            $text .= $letter;
        }
    }
    return $text;
}

function withStopwatch(int $microseconds, int $rounds, string $text): int
{
    for ($start = hrtime(true); $rounds--; $microseconds = intdiv(hrtime(true) - $start, 1000)) {
        copies($text);
    }
    return $microseconds;
}

function descend(int $depth, string $line): array
{
    if ($depth === 0) {
        return explode(',', $line);
    }
    descend($depth - 1, $line);
    return descend($depth - 1, $line);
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
} elseif ($kind === 'property') {
    (new Importer(new Reader($rounds)))->run($text);
} elseif ($kind === 'queue') {
    for ($queue = array_fill(0, $rounds, $text); $item = array_pop($queue);) {
        copies($item);
    }
} elseif ($kind === 'rows') {
    while ($row = fetch($rounds)) {
        copies($text);
    }
} elseif ($kind === 'appends') {
    for ($round = 0; $round < $rounds; $round++) {
        appends($text[0]);
    }
} elseif ($kind === 'stopwatch') {
    withStopwatch(0, $rounds, $text);
} elseif ($kind === 'jobs') {
    $roundsPerJob = (int) ($argv[3] ?? 400);
    for ($job = 0; $job < $rounds / $roundsPerJob; $job++) {
        hotframe_begin('Copies');
        hotframe_label('job', "$job");
        for ($round = 0.0; $round < $roundsPerJob; $round++) {
            copies($text);
        }
    }
} elseif ($kind === 'recursion') {
    descend($rounds, str_repeat('abc,', 8));
}
