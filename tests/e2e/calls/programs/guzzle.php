<?php
// Guzzle's concurrent, blocking and streamed requests. Takes a server, and one that refuses.

error_reporting(E_ALL & ~E_DEPRECATED);
require 'GuzzleHttp/autoload.php';

hotframe_route('report');
$client = new GuzzleHttp\Client(['base_uri' => "http://$argv[1]", 'auth' => ['s3cret', 's3cret']]);
$start = hrtime(true);
$promises = [$client->getAsync("http://$argv[2]/")];
for ($i = 0; $i < 8; $i++) { // loop
    $promises[] = $client->getAsync('/sleep/100?key=s3cret'); // call
}
GuzzleHttp\Promise\Utils::settle($promises)->wait();
$client->put('/orders/31337', ['json' => ['s3cret']]);
$client->post('/status/503', ['stream' => true, 'http_errors' => false])->getBody()->getContents();
echo (hrtime(true) - $start) / 1e9;
