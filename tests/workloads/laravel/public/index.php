<?php

$app = require dirname(__DIR__) . '/bootstrap/app.php';
$app->booted(fn () => require dirname(__DIR__) . '/routes/web.php');
$kernel = $app->make(Illuminate\Contracts\Http\Kernel::class);
$request = Illuminate\Http\Request::capture();
$response = $kernel->handle($request);
$response->send();
$kernel->terminate($request, $response);
