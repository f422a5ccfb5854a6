<?php
// The pgsql extension, with and without naming the connection. Takes a port.

$first = pg_connect("password='s3cret host=s3cret' host=127.0.0.1 port=$argv[1] user=postgres");
pg_query($first, 'CREATE TEMPORARY TABLE t (id INT PRIMARY KEY, name TEXT)');
pg_prepare($first, 'one', 'INSERT INTO t VALUES ($1, $2)');
$second = pg_connect("postgresql://postgres:s3cret@127.0.0.1:$argv[1]/postgres");
pg_prepare($second, 'one', 'SELECT $1::int');
for ($id = 1; $id <= 3; $id++) {
    pg_execute($first, 'one', [$id, 's3cret']);
}
var_dump(pg_fetch_all(@pg_execute('one', [7])));
var_dump(pg_fetch_all(pg_query_params($first, 'SELECT "name" FROM t WHERE id = $1', [2])));
pg_query($first, "SELECT \$a\$ s3cret ' \$a\$ || E'it\\'s s3cret' /* a /* b */ s3cret */ AS c");
pg_send_query($first, 'SELECT pg_sleep(0.1)');
while (pg_get_result($first));
pg_send_query($first, 'SELECT 31337 FROM missing');
while (pg_get_result($first));
var_dump(pg_query($first, 'SELECT 31337 FROM missing'), pg_last_error($first));
echo "done\n";
