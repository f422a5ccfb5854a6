<?php
// Each way to send a statement through PDO. Takes a data source, and whether to emulate prepares.

class Database extends PDO {}
class Statement extends PDOStatement {}

$db = new Database($argv[1], 'postgres', 's3cret', [PDO::ATTR_STATEMENT_CLASS => [Statement::class]]);
if (!str_starts_with($argv[1], 'sqlite')) {
    $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, $argv[2] === 'emulated');
}
$db->exec('CREATE TEMPORARY TABLE t (id INT PRIMARY KEY, name TEXT)');
$db->beginTransaction();
$insert = $db->prepare('INSERT INTO t VALUES (:id, :name)');
for ($id = 1; $id <= 5; $id++) {
    $insert->execute(['id' => $id, 'name' => 's3cret']);
}
$db->commit();
foreach (["s3cret", "it's \\ s3cret", '"s3cret"'] as $name) {
    var_dump($db->query('SELECT id FROM t WHERE name = ' . $db->quote($name) . ' AND id IN (1, 31337)')->fetchAll());
}
$query = $db->query(...);
var_dump($query(new class { function __toString() { return 'SELECT COUNT(*) FROM t /* s3cret */'; } })->fetchColumn());
try {
    $insert->execute(['id' => 1, 'name' => 's3cret']);
} catch (PDOException $error) {
    echo $error->getMessage(), $error->getTraceAsString(), "\n";
}
$db->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_WARNING);
$db->beginTransaction();
var_dump($db->query('SELECT 31337 FROM missing'), $db->errorInfo(), $insert);
$db->rollBack();
echo "done\n";
