<?php
// Frees a closure's code as it returns, and puts a secret where its names were before PHP next looks
// for an interrupt. It also makes a closure of a missing method that has a secret for its name.
// usage: php secrets.php SECONDS

class Magic
{
    public function __call(string $name, array $arguments): string
    {
        return $arguments[0] . $arguments[0];
    }
}

function secret_like(string $name): string
{
    return str_pad('', strlen($name) - 1, 'secret');
}

$large = str_repeat('x', 300_000);
$likeFile = secret_like(eval('return __FILE__;'));
$likeName = secret_like('{closure}');
$magic = new Magic();
for ($end = hrtime(true) + $argv[1] * 1e9; hrtime(true) < $end;) {
    $kept = null;
    (eval('return fn ($text) => $text . $text;'))($large);
    $kept = ["$likeFile!", "$likeFile?", "$likeName!", "$likeName?"];
    $magic->$likeName(...)($large);
}
