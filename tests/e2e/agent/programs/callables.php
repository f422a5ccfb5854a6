<?php
// Closures that take over each other's memory as fast as PHP can make them. Two are made from named
// functions, and two have no name.
// usage: php callables.php SECONDS

namespace App;

function named(int $x): int
{
    return crc32(md5("$x"));
}

class Cart
{
    public function total(int $x): int
    {
        return crc32(sha1("$x"));
    }
}

$cart = new Cart();
$x = 0;
for ($end = hrtime(true) + $argv[1] * 1e9; hrtime(true) < $end;) {
    for ($n = 0; $n < 1000; $n++) {
        [$x] = array_map(named(...), [$x]);
    }
    for ($n = 0; $n < 1000; $n++) {
        [$x] = array_map($cart->total(...), [$x]);
    }
    for ($n = 0; $n < 500; $n++) {
        [$x] = array_map(named(...), [$x]);
        [$x] = array_map(fn ($x) => (int) strrev("$x"), [$x]); // reverses
        [$x] = array_map($cart->total(...), [$x]);
        [$x] = array_map(fn ($x) => crc32(bin2hex("$x")), [$x]); // spells
    }
}
