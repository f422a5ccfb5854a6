<?php
// Fits into its limit only if PHP gathers the pages of freed blocks. Then it goes on to the limit,
// and prints where that has struck.

function fill(int $blocks, int $size): ?array
{
    for ($list = null, $GLOBALS['made'] = 0; $GLOBALS['made'] < $blocks; $GLOBALS['made']++) {
        $list[$GLOBALS['made'] >> 6][] = str_repeat('x', $size);
    }
    return $list;
}

register_shutdown_function(function () {
    $GLOBALS['reserve'] = null;
    echo $GLOBALS['made'], ' ', memory_get_peak_usage(), ' ', error_get_last()['message'], "\n";
});
$reserve = str_repeat('r', 200000);
$made = 0;
foreach ([200, 290] as $size) {
    fill(intdiv(10 << 20, $size + 50), $size);
    echo "$size fits\n";
}
fill(PHP_INT_MAX, 100);
