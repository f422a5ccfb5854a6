<?php
// phpredis. Takes a port.

$redis = new class extends Redis {};
$redis->connect('127.0.0.1', (int) $argv[1]);
$redis->setOption(Redis::OPT_PREFIX, 's3cret:');
$redis->set('s3cret', 31337);
for ($i = 0; $i < 5; $i++) {
    var_dump($redis->get("s3cret$i"));
}
var_dump($redis->pipeline()->hSet('s3cret-h', 's3cret', 1)->del('s3cret-h')->exec());
var_dump($redis->multi()->incr('s3cret')->exec());
var_dump($redis->multi(Redis::PIPELINE)->ttl('s3cret')->multi()->decr('s3cret')->exec()->ttl('s3cret')->exec());
var_dump($redis->pipeline()->ping()->discard(), $redis->pipeline()->exec(), $redis->exec(), $redis->discard());
var_dump($redis->pipeline()->rawCommand('brpop', 's3cret-l', '0.1')->exec());
var_dump($redis->rawCommand('strlen', 's3cret'), @$redis->delete('s3cret'));
var_dump($redis->rawCommand('blpop', 's3cret-l', '0.1'), $redis->getLastError());
try {
    $redis->auth('s3cret');
} catch (RedisException $error) {
    echo $error->getMessage(), "\n";
}
echo "done\n";
