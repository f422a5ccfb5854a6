<?php
// A server on Swoole or OpenSwoole. Takes a port, and whether it is to use coroutines.

require __DIR__ . '/work.php';

use Swoole\Coroutine;

function nap(float $seconds): void
{
    extension_loaded('openswoole') ? Coroutine::usleep((int) ($seconds * 1e6)) : Coroutine::sleep($seconds);
}

function callOut(int $port): void
{
    $client = fn(int $port) => new Coroutine\Http\Client('127.0.0.1', $port);
    $client($port)->get('/slow?s3cret');
    $client($port)->get('/closed');
    $client($port)->post('/loaves/7', 's3cret');
    $client(1)->get('/tea');
    $deferred = $client($port);
    $deferred->setMethod('PUT');
    $deferred->setDefer(true);
    $deferred->execute('/slow/closed');
    $deferred->recv();
    $curl = curl_init("http://127.0.0.1:$port/slow/curl");
    curl_setopt_array($curl, [CURLOPT_RETURNTRANSFER => true, CURLOPT_CUSTOMREQUEST => 'DELETE', CURLOPT_PROXY => '']);
    curl_exec($curl);
}

$server = new Swoole\Http\Server('127.0.0.1', (int) $argv[1], 1);
$server->set(['enable_coroutine' => (bool) $argv[2], 'worker_num' => 1, 'log_level' => 4, 'hook_flags' => defined('SWOOLE_HOOK_NATIVE_CURL') ? SWOOLE_HOOK_NATIVE_CURL : 0]);
$server->on('request', function ($request, $response): void {
    $path = $request->server['request_uri'];
    if ($path === '/slow') {
        nap(0.2);
        tally('slow');
    } elseif ($path === '/later') {
        Coroutine::create(function () use ($response): void {
            nap(0.1);
            tally('later');
            $response->status(201);
            $response->end('');
        });
        return;
    } elseif (str_starts_with($path, '/calls/')) {
        callOut((int) basename($path));
    } elseif ($path === '/order') {
        // Only a switch would let the second line come first.
        Coroutine::create(function () use (&$order): void {
            compute(0.05);
            $order .= 'first ';
        });
        $order .= 'second';
    }
    // A request whose objects the program keeps ends all the same.
    $path === '/closed' && $GLOBALS['kept'] = [$request, $response];
    $response->status(answer($path));
    $response->end($order ?? '');
});
$server->start();
