<?php
// A small shop. Version 2 spends far longer on tax.
require __DIR__ . '/vendor/acme/hash/Hasher.php';
require __DIR__ . '/src/Cart.php';

$version = (int) $_SERVER['VERSION'];
hotframe_label('version', (string) $version);

switch ($_SERVER['REQUEST_URI']) {
    case '/cart':
        (new Shop\Cart($version))->total();
        break;
    case '/search':
        Shop\search(3);
        break;
    default:
        // A route, a label, a function and a line of source that look like markup.
        hotframe_route('/<script>alert(1)</script>');
        hotframe_label('note', '<img src=x onerror=alert(2)>,a&b');
        require __DIR__ . '/<img src=x onerror=alert(3)>.php';
}
