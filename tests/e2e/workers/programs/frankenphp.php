<?php
// A worker of FrankenPHP.

require __DIR__ . '/work.php';

while (frankenphp_handle_request(function (): void {
    $_SERVER['REQUEST_URI'] === '/exit' && exit("exit\n");
    http_response_code($status = answer(strtok($_SERVER['REQUEST_URI'], '?')));
    echo "$status\n";
}));
