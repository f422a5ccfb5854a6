<?php
// Calls in unusual circumstances. Takes the name of one.

error_reporting(E_ALL & ~E_DEPRECATED);
$db = new PDO('sqlite::memory:');

function many(PDO $db): void
{
    [$first, $second] = [$db->prepare('SELECT 1 AS first'), $db->prepare('SELECT 2 AS second')];
    for ($i = 0; $i < 150_000; $i++) {
        $first->execute();
        $second->execute();
    }
}

function flood(PDO $db): void
{
    for ($i = 0; $i < 100_000; $i++) {
        $db->exec("SELECT 's3cret' AS column_" . implode('_', str_split(strtr((string) $i, '0123456789', 'abcdefghij'))));
    }
    $db->exec('SELECT 1 IN (' . str_repeat("'s3cret', ", 20_000) . '1) /*' . str_repeat('s3cret', 5_000_000) . '*/');
    echo memory_get_usage() < 1 << 20 ? "done\n" : 'it has kept memory';
}

function nested(PDO $db): void
{
    $db->sqliteCreateFunction('nap', fn() => usleep(100_000));
    $db->sqliteCreateFunction('ask', fn() => $db->query('SELECT nap()')->fetchColumn());
    $start = hrtime(true);
    $db->query('SELECT ask()');
    echo (hrtime(true) - $start) / 1e9;
}

function fibers(PDO $db): void
{
    $start = hrtime(true);
    $fibers = [];
    foreach (['first', 'second'] as $name) {
        $fibers[$name] = new Fiber(function () use ($name) {
            $own = new PDO('sqlite::memory:');
            $own->sqliteCreateFunction('pause', fn() => Fiber::suspend());
            $own->query("SELECT pause() AS $name");
        });
        $fibers[$name]->start();
    }
    usleep(50_000);
    array_map(fn(Fiber $fiber) => $fiber->resume(), $fibers);
    echo (hrtime(true) - $start) / 1e9;
}

function bailout(PDO $db): void
{
    register_shutdown_function(function () {
        (new PDO('sqlite::memory:'))->query('SELECT 1 AS afterwards');
        echo "done\n";
    });
    $db->sqliteCreateFunction('stop', fn() => trigger_error('stopped', E_USER_ERROR));
    $db->query('SELECT stop()');
}

function forked(PDO $db): void
{
    $db = new SQLite3(':memory:');
    $statement = $db->prepare('SELECT 1 AS both_ask');
    $db->query('SELECT 1 AS before_it');
    $child = pcntl_fork();
    $statement->execute();
    $child > 0 && pcntl_waitpid($child, $status);
}

function labelled(PDO $db): void
{
    foreach (['a' => 2, 'b' => 3] as $tenant => $count) {
        hotframe_label('tenant', $tenant);
        while ($count-- > 0) {
            $db->query('SELECT 1');
        }
    }
}

// It says when to kill it, and stays in a call until then.
function hanging(PDO $db): void
{
    hotframe_route('hanging');
    $db->query('SELECT 1 AS before_it');
    $db->sqliteCreateFunction('hang', function () {
        echo "hanging\n";
        fgets(STDIN);
    });
    $db->query('SELECT 1 AS before_it');
    fgets(STDIN);
    $db->query('SELECT 1 AS just_before');
    $db->query('SELECT hang()');
}

$argv[1]($db);
