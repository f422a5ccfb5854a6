<?php
// Requests that get their route late, or never end. The path says which.

function before_the_name(): void
{
    usleep(1_500_000);
}

function stuck(): void
{
    sleep(60);
}

switch ($_SERVER['REQUEST_URI']) {
    case '/late':
        before_the_name();
        hotframe_route('/named');
        break;
    case '/gone':
        before_the_name();
        http_response_code(404);
        break;
    case '/stuck':
        stuck();
        break;
    case '/slow':
        usleep(900_000);
        break;
    case '/mixed?fail':
        http_response_code(500);
        break;
    case '/mixed':
        usleep(5000);
}
