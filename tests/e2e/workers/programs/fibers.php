<?php
// Jobs that take turns in fibers. Takes the name of one of these functions.

require __DIR__ . '/work.php';

function job(string $name, callable $work): void
{
    hotframe_begin($name);
    hotframe_label('kind', $name);
    for ($turn = 0; $turn < 5; $turn++) {
        (new Fiber($work))->start();
        tally($name);
        Fiber::suspend();
    }
    $name === 'baking' && hotframe_end();
}

function turns(): void
{
    hotframe_label('shop', 'corner');
    $fibers = [new Fiber(fn() => job('baking', bake(...))), new Fiber(fn() => job('brewing', brew(...)))];
    array_map(fn($fiber) => $fiber->start(), $fibers);
    for ($turn = 0; $turn < 5; $turn++) {
        usleep(10_000);
        array_map(fn($fiber) => $fiber->resume(), $fibers);
    }
}

function labels(): void
{
    hotframe_route('whole');
    $fiber = new Fiber(function (): void {
        hotframe_label('oven', 'hot');
        Fiber::suspend();
        bake();
        tally('inside');
    });
    $fiber->start();
    brew();
    tally('outside');
    $fiber->resume();
    tally('outside');
}

function endings(): void
{
    $start = function (string $route, callable $then): Fiber {
        ($fiber = new Fiber(function () use ($route, $then): void {
            hotframe_route($route);
            Fiber::suspend();
            $then();
        }))->start();
        return $fiber;
    };
    $fibers = [$start('returns', time(...)), $start('throws', fn() => answer('/fire')), $start('dropped', time(...))];
    $GLOBALS['kept'] = $start('abandoned', time(...));
    $fibers[0]->resume();
    try {
        $fibers[1]->resume();
    } catch (DomainException) {
        unset($fibers);
    }
    tally('afterwards');
}

function stuck(): void
{
    ($fiber = new Fiber(fn() => hotframe_begin('waiting') . Fiber::suspend()))->start();
    sleep(600);
}

// Opening a file is a part of compiling it, and this wrapper's opening suspends.
class SlowFile
{
    public $context;

    public function __call(string $name, array $arguments): mixed
    {
        $name === 'stream_open' && Fiber::suspend();
        return ['stream_read' => '', 'stream_stat' => []][$name] ?? true;
    }
}

function compiling(): void
{
    stream_wrapper_register('slow', SlowFile::class);
    $fibers = [new Fiber(fn() => include 'slow://a'), new Fiber(fn() => include 'slow://b')];
    array_map(fn($fiber) => $fiber->start(), $fibers);
    array_map(fn($fiber) => $fiber->resume(), $fibers);
    // Their frames lie where those of the first two did.
    $fibers = [new Fiber(fn() => bake() . Fiber::suspend()), new Fiber(fn() => bake() . Fiber::suspend())];
    array_map(fn($fiber) => $fiber->start(), $fibers);
}

$argv[1]();
echo "done\n";
