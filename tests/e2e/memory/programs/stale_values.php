<?php
// Allocates in a loop that shows no progress, above stack slots whose values have gone back to the system.

function drop($a, $b, $c, $d, $e, $f): int
{
    return func_num_args();
}

function inChunkOfItsOwn(): string
{
    return str_repeat('l', 1_500_000 + mt_rand(0, 1));
}

function allocate(string $text): int
{
    for ($i = 0.0; $i < 200_000; $i++) {
        $list = [$text . $text, [$i, [$text]]];
    }
    return count($list);
}

for ($round = 0.0; $round < 40; $round++) {
    drop(0, inChunkOfItsOwn(), inChunkOfItsOwn(), inChunkOfItsOwn(), [inChunkOfItsOwn()], (object) [inChunkOfItsOwn()]);
    // The slots of the later arguments are reserved, and not written until allocate() has returned.
    drop(allocate('some text'), 0, 0, 0, 0, 0);
}
echo $round;
