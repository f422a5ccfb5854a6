<?php
// PDO makes a driver's own methods, and their names, for each connection.

$database = new PDO('sqlite::memory:');
// Each call keeps 400 bytes, so a fast machine must not make more of them.
for ($calls = 0; $calls < 200_000; $calls++) {
    @$database->sqliteCreateFunction('same', 'abs');
}
