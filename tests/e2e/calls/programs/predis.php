<?php
// A client that is written in PHP waits for its server. Takes a port.

error_reporting(E_ALL & ~E_DEPRECATED);
require 'Predis/autoload.php';

$redis = new Predis\Client("tcp://127.0.0.1:$argv[1]");
$redis->blpop('s3cret', 0.2);
