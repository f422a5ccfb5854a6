<?php
// Clients that choose among servers. Takes the addresses of a Redis cluster's node, two of Redis and two of Memcached.

[, $node, $first, $second] = $argv;
(new RedisCluster(null, [$node]))->get('s3cret');

// Its clients take the places of these.
$earlier = [new Redis, new Redis, new Redis];
array_walk($earlier, fn($client) => $client->connect('127.0.0.1', (int) explode(':', $node)[1]));
unset($earlier);
$array = new RedisArray([$second, $first]);
$array->incr('s3cret');
$array->_instance($second)->decr('s3cret');

$cache = new Memcached;
$cache->addServers(array_map(fn($address) => explode(':', $address), array_slice($argv, 4)));
$cache->getMulti(['s3cret', 's3cret2']);

ini_set('session.save_handler', 'redis');
ini_set('session.save_path', "tcp://$second?weight=2, tcp://$first");
session_start();
session_abort();
echo "done\n";
