<?php
// Sets the JIT's mode, and only then loads the code.
// usage: php switches_jit.php MODE

ini_set('opcache.jit', $argv[1]);
require __DIR__ . '/registers.php';
