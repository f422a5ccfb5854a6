<?php
// Memcached with two servers, and with one that refuses. Takes their ports.

$cache = new Memcached;
$cache->addServers([['127.0.0.1', (int) $argv[1]], ['127.0.0.1', (int) $argv[2]]]);
for ($i = 0; $i < 20; $i++) {
    var_dump($cache->set("s3cret$i", 31337), $cache->getByKey("s3cret$i", 's3cret'), $cache->getResultCode());
}
$cache->resetServerList();
$cache->addServer('127.0.0.1', (int) $argv[3]);
var_dump($cache->delete('s3cret'), $cache->getResultCode());
echo "done\n";
