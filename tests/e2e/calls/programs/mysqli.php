<?php
// mysqli in both styles. Takes a port.

$link = mysqli_connect('127.0.0.1', 'app', 's3cret', 'test', (int) $argv[1]);
mysqli_query($link, 'CREATE TEMPORARY TABLE t (id INT PRIMARY KEY, name TEXT)');
$link->begin_transaction();
$insert = mysqli_prepare($link, 'INSERT INTO t VALUES (?, ?)');
for ($id = 1; $id <= 3; $id++) {
    mysqli_stmt_execute($insert, [$id, 's3cret']);
}
$insert->execute([4, 's3cret']);
mysqli_commit($link);

$select = $link->stmt_init();
$select->prepare('SELECT name FROM t WHERE id = ? OR id = 31337');
$select->execute([1]);
var_dump($select->get_result()->fetch_all());
(new mysqli_stmt($link, "UPDATE t SET name = 's3cret'"))->execute();
var_dump($link->execute_query('SELECT id FROM t WHERE id > ?', [3])->fetch_all());
$link->real_query('SELECT id FROM t WHERE name = "s3cret" # s3cret');
var_dump($link->store_result()->num_rows);
$link->query("DELETE FROM t WHERE name = 'it\\'s s3cret' LIMIT 1");
$link->query("SET sql_mode = 'NO_BACKSLASH_ESCAPES'");
$link->query("DELETE FROM t WHERE name = 'a\\' OR name = ' s3cret \\' LIMIT 1");
try {
    $link->query('SELECT 31337 FROM missing');
} catch (mysqli_sql_exception $error) {
    echo $error->getMessage(), $error->getTraceAsString(), $link->errno, "\n";
}

$other = mysqli_init();
$other->real_connect("127.0.0.1:$argv[1]", 'app', 's3cret');
$other->query('SELECT SLEEP(0.1)', MYSQLI_ASYNC);
var_dump($other->reap_async_query()->fetch_row());
(new mysqli(hostname: 'localhost', username: 'app', socket: $argv[2]))->multi_query('DO 31337');
echo "done\n";
