<?php
// Holds known objects, says so, and then computes or waits until its input ends.

class Order
{
    public $id;
    public $lines;
}

class Line
{
}

for ($orders = [], $i = 0; $i < 30000; $i++) {
    $orders[] = $order = new Order();
    $order->lines = $i % 3 === 0 ? [new Line(), new class () {}] : null;
}
// Their handles are free again.
array_splice($orders, 15000);
$order = null;
echo memory_get_usage(), "\n";
stream_set_blocking(STDIN, $argv[1] === 'blocked');
while (!feof(STDIN)) {
    fgets(STDIN);
}
