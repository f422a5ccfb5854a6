<?php
// A worker of RoadRunner. Takes how its requests are encoded, and perhaps a Laravel application to keep running, as Octane does.

use Spiral\RoadRunner\{Http, Worker};

require __DIR__ . '/work.php';
require __DIR__ . '/roadrunner_stand_in.php';

$app = isset($argv[2]) ? require "$argv[2]/bootstrap/app.php" : null;
$app?->booted(fn() => require "$argv[2]/routes/web.php");
$kernel = $app?->make(Illuminate\Contracts\Http\Kernel::class);
$http = new Http\HttpWorker(new Worker, $argv[1]);
while ($request = $http->waitRequest()) {
    $uri = (new Http\PSR7Worker)->configureServer($request)['REQUEST_URI'];
    try {
        $http->respond($kernel?->handle(Illuminate\Http\Request::create($uri))->getStatusCode() ?? answer(parse_url($uri, PHP_URL_PATH)));
    } catch (DomainException) {
        $http->worker->error('500');
    }
}
