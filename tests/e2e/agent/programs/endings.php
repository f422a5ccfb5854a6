<?php
// Ends in one of several ways.
// usage: php endings.php WAY

function harmless() { try { throw new LengthException(); } catch (Exception) {} }
function fail() { throw new DomainException('secret'); } // fails
function tidily() { try { fail(); } finally { harmless(); } }
function spin() { for (;;); } // spins
function fill() { for ($rows = [];;) $rows[] = str_repeat('x', 100_000); } // fills
function abort() { trigger_error('secret', E_USER_ERROR); } // aborts
function overrule() { try { fail(); } finally { return; } }

harmless();
switch ($argv[1]) {
    case 'uncaught': tidily();
    case 'handled': set_exception_handler(fn () => harmless()); tidily();
    case 'rethrown': try { fail(); } catch (DomainException $e) { harmless(); throw $e; }
    case 'second': try { fail(); } catch (Exception) {} tidily();
    case 'late':
        for ($i = 0; $i < 1000; $i++) try { fail(); } catch (DomainException) {}
        harmless();
        fail();
    case 'timeout': set_time_limit(1); spin();
    case 'memory': ini_set('memory_limit', '16M'); fill();
    case 'abort': abort();
    case 'forgiven': set_error_handler(fn () => true); abort(); break;
    case 'overruled': set_exception_handler(fn () => 0); overrule(); break;
    case 'syntax': require $argv[2];
}
