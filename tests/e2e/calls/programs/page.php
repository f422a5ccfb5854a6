<?php
// A web request with three queries.

$db = new PDO('sqlite::memory:');
for ($i = 0; $i < 3; $i++) {
    $db->query("SELECT 's3cret' AS on_a_page");
}
