<?php
// For each line of input, makes that kind of call many times and prints the nanoseconds of one.

require __DIR__ . '/vendor/Layers.php';
require '/usr/share/php/GuzzleHttp/autoload.php';

const CALLS = 1000;
const POSTS = 'SELECT id, title, body FROM posts WHERE id = %s AND status = %s ORDER BY title DESC LIMIT 10';
const SETUP = "CREATE TABLE posts (id INTEGER PRIMARY KEY, title, body, status); INSERT INTO posts VALUES (1, 'a', 'b', 'c')";

$pdo = new PDO('sqlite::memory:');
$pdo->exec(SETUP);
$prepared = $pdo->prepare(sprintf(POSTS, '?', '?'));
$other = $pdo->prepare('SELECT 1');
$rows = $pdo->query('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n');
$sqlite = new SQLite3(':memory:');
$sqlite->exec(SETUP);
$statement = $sqlite->prepare(sprintf(POSTS, 2, "'c'"));
$curl = curl_init();
$guzzle = new GuzzleHttp\Client(['handler' => GuzzleHttp\HandlerStack::create(function ($request) use ($curl) {
    curl_setopt($curl, CURLOPT_URL, (string) $request->getUri());
    return GuzzleHttp\Promise\Create::promiseFor(new GuzzleHttp\Psr7\Response);
})]);
$title = strtolower('ADA');
$file = fopen('/dev/zero', 'r');

$kinds = [
    'Prepared, PDO' => fn() => $prepared->execute([1, 'c']),
    'Prepared, SQLite3' => fn() => $statement->execute(),
    'Prepared, two in turn' => fn(int $i) => $i % 2 ? $prepared->execute([1, 'c']) : $other->execute(),
    'Prepared, under 20 frames of a library' => fn() => Layers::execute($other, 20),
    'Direct, 100 bytes, the same values' => fn() => $pdo->exec(sprintf(POSTS, 1, "'publish'")),
    'Direct, 100 bytes, new numbers' => fn(int $i) => $pdo->exec(sprintf(POSTS, $i, "'publish'")),
    'Direct, 100 bytes, new strings' => fn(int $i) => $pdo->exec(sprintf(POSTS, 1, "'p$i'")),
    'Fetching a row from SQLite' => fn() => $rows->fetchColumn(),
    'Setting a URL in Guzzle, known words' => fn() => $guzzle->get('http://a.test/wiki/revisions'),
    'Setting a URL in Guzzle, with a value' => fn() => $guzzle->get("http://a.test/v1/$title/wiki/$title"),
    'fread of a file' => fn() => fread($file, 1),
];
echo json_encode(array_keys($kinds)), "\n";
for ($i = 0; $line = fgets(STDIN);) {
    $call = $kinds[trim($line)];
    $start = hrtime(true);
    for ($end = $i + CALLS; $i < $end; $i++) {
        $call($i);
    }
    echo (hrtime(true) - $start) / CALLS, "\n";
}
