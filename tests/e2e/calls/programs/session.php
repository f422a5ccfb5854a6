<?php
// A session that is made, read again unchanged, destroyed, and left to be written at the end. Takes a handler and its path.

ini_set('session.save_handler', $argv[1]);
ini_set('session.save_path', $argv[2]);
ini_set('session.use_strict_mode', true);
ob_start();
session_start();
$_SESSION['name'] = 's3cret';
session_write_close();
session_start();
var_dump($_SESSION, session_write_close());
session_start();
var_dump(session_destroy());
session_start();
$_SESSION['name'] = 's3cret';
echo "done\n";
