<?php
// What the programs of this folder do. Each function runs under one route alone.

function compute(float $seconds): void
{
    for ($end = hrtime(true) + $seconds * 1e9; hrtime(true) < $end;);
}

function bake(): void
{
    compute(0.02);
}

function brew(): void
{
    compute(0.02);
}

function tally(string $name): void
{
    static $db = new PDO('sqlite::memory:');
    $db->query("SELECT 1 AS $name");
}

// Returns the status.
function answer(string $path): int
{
    if (str_starts_with($path, '/loaves/')) {
        hotframe_label('oven', 'hot');
        tally('loaves');
        bake();
    } elseif ($path === '/tea') {
        hotframe_route('teatime');
        brew();
    } elseif ($path === '/fire') {
        throw new DomainException;
    }
    return ['/nowhere' => 404, '/closed' => 503][$path] ?? 200;
}
