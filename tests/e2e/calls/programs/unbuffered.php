<?php
// Each way to fetch rows that MariaDB is still making. Takes a port.

// The first row is too large for the server's buffer, so the query returns before the others are made.
function slow(string $name): string
{
    return "SELECT REPEAT('x', 40000), SLEEP(0.05) AS $name FROM (SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4) t";
}

$link = new mysqli('127.0.0.1', 'app', '', 'test', (int) $argv[1]);
for ($rows = $link->query(slow('fetched'), MYSQLI_USE_RESULT); mysqli_fetch_object($rows););
$link->real_query(slow('iterated'));
foreach ($link->use_result() as $key => $row) {
    echo $key;
}
$statement = $link->prepare(slow('bound'));
$statement->execute();
for ($statement->bind_result($text, $slept); $statement->fetch(););
$link->query(slow('freed'), MYSQLI_USE_RESULT)->free();
$pdo = new PDO("mysql:host=127.0.0.1;port=$argv[1]", 'app', '', [PDO::MYSQL_ATTR_USE_BUFFERED_QUERY => false]);
echo count(iterator_to_array($pdo->query(slow('in_pdo'))->getIterator()));
echo "done\n";
