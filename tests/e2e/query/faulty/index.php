<?php
// One healthy route, and three that each have a fault.

function stock(PDO $db, int $id): int
{
    return $db->query("WITH RECURSIVE n(i) AS (SELECT $id UNION ALL SELECT i + 1 FROM n LIMIT 10000) SELECT count(*) FROM n")->fetchColumn();
}

function catalog(): void
{
    $db = new PDO('sqlite::memory:');
    for ($id = 1; $id <= 25; $id++) {
        stock($db, $id);
    }
}

function pay(): void
{
    throw new DomainException('declined');
}

function export(): void
{
    ini_set('memory_limit', '8M');
    str_repeat('x', random_int(20, 21) << 20);
}

match ($_SERVER['REQUEST_URI']) {
    '/catalog' => catalog(),
    '/pay' => pay(),
    '/export' => export(),
    default => print 'ok',
};
