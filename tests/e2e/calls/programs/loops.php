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

class Cursor
{
    private int $at = 0;

    public function __construct(private int $length) {}

    public function next(): bool
    {
        return ($this->at = ($this->at + 1) % ($this->length + 1)) > 0;
    }
}

// Its count is nowhere that the agent looks.
function more(string $counter, int $length): bool
{
    static $cursors = [];
    return ($cursors[$counter] ??= new Cursor($length))->next();
}

function retry(string $name, int $id = 0): void
{
    do {
        Rows::find($name);
    } while (!$id && more('never', 0));
}

function nest(): void
{
    [$many, $one] = [new Cursor(100), new Cursor(1)];
    while ($many->next()) { // outer_object
        while ($one->next()) {
            find('outer_object');
        }
    }
    while ($one->next()) {
        while ($many->next()) { // inner_object
            find('inner_object');
        }
    }
    $id = 0;
    while (more('outer', 100)) { // outer_variable
        $id++;
        while (more('inner', 1)) {
            retry('outer_variable', $id);
        }
    }
    while (more('inner', 1)) {
        while (more('outer', 100)) { // inner_variable
            $id++;
            retry('inner_variable', $id);
        }
    }
    while (more('outer', 100)) { // around_a_counter
        for ($i = 0; $i < strlen(PHP_EOL); $i++) {
            find('around_a_counter');
        }
    }
    while (more('outer', 100)) {
        while (more('inner', 1)) {
            find('in_doubt');
        }
    }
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
    nest();
}
