<?php
// Runs a library under two reference samplers, and Excimer if it is loaded, beside the agent.
// usage: php compare_samplers.php LIBRARY SECONDS MICROSECONDS FOLDER

require __DIR__ . '/libraries.php';

[, $library, $seconds, $interval, $folder] = $argv;
$round = workload($library);
repeat($round, 0.3);

// Slightly different periods, so that no two samplers see the same moments.
reference_start("$folder/reference", (int) (min($interval, 1000) * 1.013));
reference_start("$folder/second-reference", (int) (min($interval, 1000) * 0.979));
if (extension_loaded('excimer')) {
    $excimer = new ExcimerProfiler();
    $excimer->setPeriod($interval * 1.031e-6);
    $excimer->start();
}

hotframe_label('phase', 'measured');
repeat($round, (float) $seconds);
hotframe_label('phase', null);

reference_stop();
if (isset($excimer)) {
    $excimer->stop();
    file_put_contents("$folder/excimer", $excimer->getLog()->formatCollapsed());
}

file_put_contents("$folder/templates", json_encode((object) template_names()));
