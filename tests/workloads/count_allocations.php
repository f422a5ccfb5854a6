<?php
// Runs a library for a fixed number of rounds: under the agent, or with a file to write, under the
// count of every allocation. usage: php count_allocations.php LIBRARY ROUNDS [FILE]

require __DIR__ . '/libraries.php';

[, $library, $rounds] = $argv;
$round = workload($library);
$round();
$round();

isset($argv[3]) ? allocations_start() : hotframe_label('phase', 'measured');
for ($i = 0; $i < $rounds; $i++) {
    $round();
}
isset($argv[3]) ? allocations_stop($argv[3]) : hotframe_label('phase', null);

echo json_encode((object) template_names());
