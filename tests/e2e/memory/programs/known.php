<?php
// Each function allocates a known number of bytes and blocks, which is printed as JSON.
// usage: php known.php ROUNDS

function small(string $text): string
{
    for ($i = 0; $i < 4096; $i++) {
        $length = strlen($text);
        $copy = $text . $text; // small
    }
    return $copy; // or opcache would leave it out
}

function large(int $length): void
{
    for ($i = 0; $i < 32; $i++) {
        $copy = str_repeat('l', $length);
    }
}

function growing(string $piece): void
{
    for ($text = "$piece.", $i = 0; $i < 255; $i++) {
        $text .= $piece;
    }
}

$rounds = (int) $argv[1];
for ($round = 0; $round < $rounds; $round++) {
    small(str_repeat('s', 19));
    large(16000);
    growing(str_repeat('g', 1020));
}
echo json_encode([
    'small' => [$rounds * 4096 * 64, $rounds * 4096],
    'large' => [$rounds * 32 * 16384, $rounds * 32],
    'growing' => [$rounds * 256 * 1024, null],
]);
