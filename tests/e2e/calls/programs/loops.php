<?php
// Each statement is named for the kind of loop that repeats it, 100 times.

require __DIR__ . '/vendor/acme/rows/Rows.php';

function find(string $name): void
{
    for ($attempt = 0; $attempt < 3; $attempt++) {
        foreach ([$name] as $only) {
            Rows::find($only); // caller
        }
        if ($attempt >= 0) {
            return;
        }
    }
}

function ids(): Generator
{
    yield from range(1, 100);
}

function page(array $ids): void
{
    foreach ($ids as $id) { // over_an_array
        find('over_an_array');
        find('beside_another');
    }
    foreach (new ArrayIterator($ids) as $id) { // over_an_iterator
        find('over_an_iterator');
    }
    foreach (ids() as $id) { // over_a_generator
        find('over_a_generator');
    }
    foreach ($ids as &$reference) { // by_reference
        find('by_reference');
    }
    foreach ([1, 2] as $half) {
        foreach (range(1, 50) as $id) { // nested
            find('nested');
        }
    }
    for ($i = 0; $i < 100; $i++) { // counting
        find('counting');
    }
    $left = $ids;
    while (array_pop($left)) { // until_empty
        find('until_empty');
    }
    for ($rows = new SplQueue; $rows->count() < 100;) { // in_an_object
        Rows::find('in_an_object');
        $rows[] = 1;
    }
    $pages = array_chunk($ids, 1);
    while ($row = array_pop($pages)) { // over_rows
        find('over_rows');
    }
    $callback = fn() => find('mapped');
    array_map($callback, $ids); // mapped
    $callback = fn() => Rows::find('in_each');
    (new Rows($ids))->each($callback); // in_each
    $callback = fn() => Rows::find('in_map');
    (new Rows($ids))->map($callback); // in_map
}

hotframe_route('page');
Rows::$db = new PDO('sqlite::memory:');
foreach (['once'] as $once) {
    page(range(1, 100));
}
