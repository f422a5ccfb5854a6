<?php
// Passes its memory limit in one of several ways, as a job or as a web request.

class Row
{
    public function __construct(public int $id, public int $stock = 0)
    {
    }
}

function loadRows(): array
{
    for ($rows = [], $i = 0; $i < 100000; $i++) {
        $rows[$i >> 8][] = new Row($i);
    }
    return $rows;
}

function innocent(): void
{
}

// It has no branch and no call after its allocation, so a late error strikes in the next function.
function asks(string $text): string
{
    return $text . $text; // asks
}

// Later releases refuse this allocation, and the storage never hears of it.
function repeats(int $times): string
{
    return str_repeat('r', $times);
}

function exportRows(): void
{
    for ($lines = [];;) {
        $lines[] = str_repeat('x', 1000);
    }
}

$way = $_GET['way'] ?? $argv[1];
PHP_SAPI === 'cli' && hotframe_begin('Export');
$rows = loadRows();
if ($way === 'within') {
    $more = [loadRows(), loadRows()];
} elseif ($way === 'bit by bit') {
    exportRows();
} elseif ($way === 'refused') {
    $text = repeats(1 << 30);
    innocent();
} else {
    $text = str_repeat('t', $way === 'at once' ? 12 << 20 : 44 << 20);
    $text = asks($text);
    innocent();
}
