<?php
// Does about 30 ms of a library's work for each line of its input. usage: php take_turns.php LIBRARY

require __DIR__ . '/../../workloads/libraries.php';

const ROUNDS = ['php-parser' => 1, 'commonmark' => 3, 'twig' => 30];

$round = workload($argv[1]);
repeat($round, 0.15);
do {
    for ($i = 0; $i < ROUNDS[$argv[1]]; $i++) {
        $round();
    }
    echo "\n";
} while (fgets(STDIN) !== false);
