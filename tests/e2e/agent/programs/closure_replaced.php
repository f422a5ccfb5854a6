<?php
// Nearly all the time in a closure without a branch. By the next interrupt it has been freed, and
// another closure has its memory.

function idle($x) { return $x; }

// Straight-line code is long only if it is generated.
$steps = str_repeat('$x = ($x * 31 + 7) % 1000003;', 200);
eval("function caller(\$x) { \$x = (function (\$x) { $steps return \$x; })(\$x); return array_map(idle(...), [\$x])[0]; }");

for ($x = 1, $end = hrtime(true) + 300_000_000; hrtime(true) < $end;) {
    // Compiling makes the agent forget what it knows of such a closure.
    $x = eval('return caller($x);');
}
