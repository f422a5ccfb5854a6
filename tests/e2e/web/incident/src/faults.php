<?php
namespace Shop;

class Declined extends \Exception
{
}

function connect(): \PDO
{
    $db = new \PDO('sqlite::memory:');
    @$db->sqliteCreateFunction('slow', fn (int $id): int => $id + (int) usleep(500));
    return $db;
}

function reviewsOf(\PDO $db, int $product): int
{
    return $db->query("SELECT slow($product)")->fetchColumn();
}

function listProducts(): void
{
    $db = connect();
    foreach (range(1, 40) as $product) {
        reviewsOf($db, $product);
    }
}

function search(string $release): void
{
    usleep($release === '42' ? 60000 : 3000);
    $release === '42' && trigger_error('the index is stale', E_USER_NOTICE);
}

function parseRow(): void
{
    for ($step = 0; $step < 200000; $step++);
}

function renderRow(): void
{
    for ($step = 0; $step < 200000; $step++);
}

function report(): void
{
    $db = connect();
    $db->query('SELECT 1 AS first');
    for ($row = 0, $kept = []; $row < 100; $row++) {
        parseRow();
        renderRow();
        $kept[] = str_repeat('x', 50000);
    }
    trigger_error('the report is old', E_USER_DEPRECATED);
    $db->query('SELECT 2 AS last');
}

function checkOut(): void
{
    throw new Declined();
}

function exportAll(): void
{
    ini_set('memory_limit', '32M');
    for ($rows = []; true; $rows[] = str_repeat('x', 3 << 20));
}

function syncCatalog(): void
{
    static $catalog = [];
    $catalog[] = str_repeat('x', 3 << 20);
    usleep(2000);
}
