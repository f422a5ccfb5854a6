<?php
// PDO makes a driver's own methods, and their names, for each connection.

$database = new PDO('sqlite::memory:');
for ($end = hrtime(true) + 100_000_000; hrtime(true) < $end;) {
    @$database->sqliteCreateFunction('same', 'abs');
}
