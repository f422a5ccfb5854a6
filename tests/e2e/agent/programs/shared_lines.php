<?php
// Closures and anonymous classes that share a line. Each waits in a function of its own.

function one(): void { usleep(30_000); }
function two(): void { usleep(30_000); }
function three(): void { usleep(30_000); }

final class Pipeline
{
    public static function steps(): array
    {
        return [fn () => one(), fn () => two()]; // in a method
    }
}

$closures = [fn () => one(), fn () => (fn () => two())(), function () { three(); }]; // closures
$objects = [new class { function __invoke() { one(); } }, new class { function __invoke() { two(); } }]; // classes
foreach ([...$closures, ...$objects, ...Pipeline::steps()] as $callable) {
    $callable();
}
