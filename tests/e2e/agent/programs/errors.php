<?php
// Raises a known number of each kind of error, and prints all that it can see of them.
// usage: php errors.php TIMES

class Declined extends RuntimeException
{
    public function __destruct() { $GLOBALS['destroyed']++; }
}

function pay(int $amount) { throw new Declined("secret $amount"); } // throws
function retry(int $amount)
{
    try { pay($amount); } catch (Declined $e) { throw $e; } finally { $GLOBALS['finished']++; }
}
function divide(int $by) { return intdiv(1, $by); } // divides
function read(array $row) { return @$row['secret']; } // reads
function retire() { @trigger_error('secret', E_USER_DEPRECATED); } // retires
function remark() { trigger_error('secret', E_USER_NOTICE); } // remarks
function often() { pay(1); }
function seldom() { pay(2); }

$destroyed = $finished = $handled = 0;
set_error_handler(function () use (&$handled) { $handled++; });
for ($i = 0; $i < $argv[1]; $i++) {
    try { $i % 4 ? often() : seldom(); } catch (Declined $last) {}
    try { retry($i); } catch (Declined) {}
    try { divide(0); } catch (Error) {}
    read([]);
    retire();
    retire();
}
remark();
// Neither of these is an error.
new Declined();
$fiber = new Fiber(fn () => Fiber::suspend());
$fiber->start();
unset($fiber);
var_dump($destroyed, $finished, $handled, unserialize(serialize($last)) == $last, (string) $last);
exit(0);
