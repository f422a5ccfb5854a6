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
function replace() { try { fail(); } finally { throw new LengthException(); } }
function twice(int $by) { return $undefined % $by; } // twice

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
    case 'replaced': try { replace(); } catch (LengthException) {} break;
    case 'overruled': set_exception_handler(fn () => 0); overrule(); break;
    case 'twice':
        set_error_handler(fn () => fail());
        for ($i = 1; $i < 100; $i++) try { twice(0); } catch (DivisionByZeroError) {}
        twice(0);
    case 'syntax': require $argv[2];
}
