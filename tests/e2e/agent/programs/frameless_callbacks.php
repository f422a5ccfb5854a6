<?php
// Has built-in functions run a conversion and a destructor.

function compute(): void
{
    for ($end = hrtime(true) + 1e8; hrtime(true) < $end;) {
    }
}

class Slow
{
    public function __toString(): string
    {
        compute();
        return 'a';
    }
}

class Dying
{
    public function __destruct()
    {
        compute();
    }
}

class Replacing
{
    public function __toString(): string
    {
        new Dying();
        return 'a';
    }
}

function run(): string
{
    return implode(',', [new Slow(), 'b']) . trim(new Replacing());
}

run();
