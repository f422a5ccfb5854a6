<?php
// Compiles so many names that a filter by hash would pass many strings. Then it frees a closure's
// code as it returns, and puts secrets where the name of its file was.

for ($number = 0; $number < 150_000; $number++) {
    include "data:,<?php #$number";
}
$large = str_repeat('x', 300_000);
$secret = str_pad('', strlen(eval('return __FILE__;')) - 1, 'secret');
for ($end = hrtime(true) + 0.5e9; hrtime(true) < $end;) {
    $kept = null;
    $last = chr(random_int(33, 126));
    // The agent knows where the second has its name. Keys have hashes, as the compiler's names do.
    $closures = [eval('return fn ($text) => $text . $text;'), eval('return fn () => 0;')];
    array_shift($closures)($large);
    $kept = ["$secret$last" => 0, "$last$secret" => 0];
}
