<?php

function compute(float $milliseconds): void
{
    $text = str_repeat('x', 100_000);
    for ($end = hrtime(true) + $milliseconds * 1e6; hrtime(true) < $end;) {
        md5($text);
    }
}

function wait(float $milliseconds): void
{
    usleep($milliseconds * 1000);
}

function stuck(string $in, string $file): void
{
    if ($in === 'fread') {
        [$socket, $peer] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        fread($socket, 1); // fread
    } elseif ($in === 'flock') {
        flock(fopen($file, 'r'), LOCK_EX); // flock
    } else {
        ini_set('pcre.jit', '0');
        ini_set('pcre.backtrack_limit', '4000000000');
        preg_match('/^(a|aa)+$/', str_repeat('a', 80) . 'b'); // preg_match
    }
}

function justBeforeTheName(): void
{
    for ($i = 0; $i < 10; $i++) {
        usleep(1000);
    }
}
