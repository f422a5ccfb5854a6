<?php
// Reads the name of a loop from standard input, runs it, and prints the nanoseconds of one round.

const ROUNDS = 50_000;

function nested(int $depth): void { $depth > 0 ? nested($depth - 1) : throw new RuntimeException('x'); }

$loops = [
    'throw and catch' => function (): void {
        for ($i = 0; $i < ROUNDS; $i++) try { throw new RuntimeException('x'); } catch (RuntimeException) {}
    },
    'throw from 10 calls deep' => function (): void {
        for ($i = 0; $i < ROUNDS; $i++) try { nested(9); } catch (RuntimeException) {}
    },
    'silenced warning' => function (array $row = []): void {
        for ($i = 0; $i < ROUNDS; $i++) $value = @$row['missing'];
    },
];
echo json_encode(array_keys($loops)), "\n";
while ($name = fgets(STDIN)) {
    $start = hrtime(true);
    $loops[trim($name)]();
    echo (hrtime(true) - $start) / ROUNDS, "\n";
}
