<?php
// A garden's beds, on Debian's Slim.

use Slim\Http\{Request, Response};

error_reporting(E_ALL & ~E_DEPRECATED);
require 'Slim/autoload.php';

$app = new Slim\App();
$app->get('/beds/{id:[0-9]{1,4}}[/{plant}]', fn (Request $request, Response $response): Response => $response->write('A bed'));
$app->group('/shed', function (): void {
    $this->get('/{tool}', fn (Request $request, Response $response): Response => $response->write('A tool'));
})->add(fn (Request $request, Response $response): Response => $response->withStatus(403));
$app->get('/inner', fn (): Response => $app->subRequest('GET', '/beds/1'));
$app->run();
