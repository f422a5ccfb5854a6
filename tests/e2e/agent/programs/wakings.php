<?php
// Computes or sleeps, and prints how often the agent's threads were woken meanwhile.
// usage: php wakings.php compute|sleep SECONDS

function wakings(): int
{
    $count = 0;
    foreach (glob('/proc/self/task/*/status') as $file) {
        preg_match('/^Name:\s*(\S+).*^voluntary_ctxt_switches:\s*(\d+)/ms', file_get_contents($file), $found);
        $count += str_starts_with($found[1], 'hotframe-') ? $found[2] : 0;
    }
    return $count;
}

function compute(float $seconds): void
{
    for ($end = hrtime(true) + $seconds * 1e9; hrtime(true) < $end;) {
    }
}

compute(0.3);
$before = wakings();
$argv[1] === 'sleep' ? usleep((int) ($argv[2] * 1e6)) : compute((float) $argv[2]);
echo wakings() - $before;
