<?php
// Calls closures of built-in functions, each where a closure of the program's has just been.
// usage: php built_in_callables.php SECONDS

function prices(array $rows): array
{
    return array_map(fn ($row) => sha1($row), $rows);
}

function by_callback(array $rows): array
{
    return array_map(md5(...), $rows);
}

function directly(array $rows): void
{
    (fn () => sha1(''))();
    md5(...)($rows[0]);
}

function as_method(array $rows): void
{
    static $numbers = new ArrayObject();
    $numbers->exchangeArray(range(1, 10_000));
    (fn () => sha1(''))();
    $numbers->natsort(...)();
}

$rows = array_fill(0, 4, str_repeat('x', 200_000));
for ($end = hrtime(true) + $argv[1] * 1e9; hrtime(true) < $end;) {
    foreach (['by_callback', 'directly', 'as_method'] as $caller) {
        prices($rows);
        $caller($rows);
    }
}
