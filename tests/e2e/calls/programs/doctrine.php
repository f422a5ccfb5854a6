<?php
// An N+1 through Doctrine's DBAL. Takes its driver and a port.

require 'Doctrine/DBAL/autoload.php';

hotframe_route('report');
$db = Doctrine\DBAL\DriverManager::getConnection([
    'driver' => $argv[1], 'host' => '127.0.0.1', 'port' => (int) $argv[2], 'user' => 'postgres', 'password' => 's3cret',
]);
foreach (range(1, 12) as $id) { // loop
    $db->fetchOne('SELECT 31337 + ? AS total', [$id]); // call
}
