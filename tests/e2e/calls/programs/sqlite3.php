<?php
// SQLite3, with a statement that does its work while its rows are fetched. Takes a file.

$db = new class ($argv[1]) extends SQLite3 {};
$db->createFunction('nap', fn() => usleep(10_000));
$db->exec('CREATE TEMPORARY TABLE t (id INT PRIMARY KEY, name TEXT)');
$insert = $db->prepare("INSERT INTO t VALUES (:id, 's3cret')");
for ($id = 1; $id <= 10; $id++) {
    $insert->bindValue('id', $id);
    $insert->execute();
}
var_dump($db->querySingle('SELECT id FROM t WHERE name = "s3cret"'));
for ($rows = $db->query('SELECT nap() FROM t'); $rows->fetchArray(););
var_dump($db->prepare('SELECT 31337 FROM missing'), $db->lastErrorMsg());

$pdo = new PDO("sqlite:$argv[1]");
$pdo->sqliteCreateFunction('nap', fn() => usleep(10_000));
$pdo->query('SELECT nap() FROM json_each("[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]")')->fetchAll();
foreach ($pdo->query('SELECT nap() AS in_foreach FROM json_each("[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]")') as $key => $row) {
    echo $key;
}
echo "done\n";
