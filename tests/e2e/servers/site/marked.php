<?php
// Marks its request as the query says, and then does some work that allocates.

require_once __DIR__ . '/work.php';

function hoard(): array
{
    $rows = [];
    for ($i = 0; $i < 100_000; $i++) {
        $rows[] = str_repeat('x', 200) . $i;
    }
    return $rows;
}

if (isset($_GET['route'])) {
    hotframe_route($_GET['route']);
}
if (isset($_GET['trace'])) {
    hotframe_trace($_GET['trace'], $_GET['span'] ?? null);
}
if (isset($_GET['order'])) {
    hotframe_label('order', $_GET['order']);
}
if (isset($_GET['keep'])) {
    hotframe_keep();
}
if (isset($_GET['ms'])) {
    wait($_GET['ms'] / 2);
    wait($_GET['ms'] / 2);
    compute($_GET['ms']);
    hoard();
}
if (isset($_GET['die'])) {
    posix_kill(getmypid(), 9);
}
echo getmypid();
