<?php
// Ends with known amounts in a global object, a static property and a global array, after it has
// slept for a while. usage: php keeps.php SECONDS

class Holder
{
    public static string $shared;
    public array $own = [];
}

function inObject(Holder $holder): void
{
    for ($i = 0; $i < 2048; $i++) {
        $holder->own[] = str_repeat('o', 4000);
    }
}

function inStatic(): void
{
    Holder::$shared = str_repeat('h', (16 << 20) - 100);
}

function freed(): void
{
    for ($list = [], $i = 0; $i < 8192; $i++) {
        $list[] = str_repeat('f', 4000);
    }
}

$holder = new Holder();
inObject($holder);
inStatic();
freed();
usleep((int) ($argv[1] * 1e6));
