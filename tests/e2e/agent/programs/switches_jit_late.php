<?php
// Sets the JIT's mode after the code is loaded, and before the JIT has compiled it.
// usage: php switches_jit_late.php MODE

define('LATE_JIT_MODE', $argv[1]);
require __DIR__ . '/registers.php';
