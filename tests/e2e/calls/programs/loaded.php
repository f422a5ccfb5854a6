<?php
// Loads SQLite3 while it runs, unless PHP has it.

extension_loaded('sqlite3') || dl('sqlite3');
(new SQLite3(':memory:'))->query('SELECT 1');
