<?php
// Two requests on an event loop, which then waits for nothing much. Takes the file that loads Amp.

require __DIR__ . '/work.php';
require $argv[1];

Amp\async(function (): void {
    hotframe_route('baking');
    Amp\async(function (): void {
        tally('child');
        bake();
    });
    Amp\delay(0.2);
});
Amp\async(function (): void {
    hotframe_route('brewing');
    brew();
});
Amp\async(function (): void {
    tally('unrelated');
    Amp\delay(0.5);
});
Revolt\EventLoop::run();
echo "done\n";
