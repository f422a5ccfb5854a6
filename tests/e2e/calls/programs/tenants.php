<?php
// Tables, databases and hosts, of which some are named for a customer. Takes a folder, a port and that name.

[, $folder, $port, $customer] = $argv;

#[Table('ledger_lines')]
class DeliveryCategory
{
    protected string $nickname = '';
}

function read(PDO $db, string $table, string $column = 'id'): void
{
    $db->query("SELECT $column FROM $table");
}

function call(string $host, string $port): void
{
    $handle = curl_init("http://$host/");
    curl_setopt_array($handle, [CURLOPT_CONNECT_TO => ["::127.0.0.1:$port"], CURLOPT_PROXY => '']);
    curl_exec($handle);
}

$_SERVER['HTTP_HOST'] = $_ENV['HTTP_HOST'] = $customer;
$db = new PDO("sqlite:$folder/$customer.sqlite", options: [PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT]);
$class = new ReflectionClass(new DeliveryCategory);
read($db, "orders_$customer");
read($db, "$customer.orders", "$customer.orders.id");
read($db, (require "$folder/settings.php")['prefix'] . 'orders');
read($db, strtolower(preg_replace(['/\B[A-Z]/', '/y$/'], ['_$0', 'ies'], $class->name)), $class->getProperties()[0]->name);
read($db, $class->getAttributes()[0]->getArguments()[0]);
$db->query(file_get_contents("$folder/report.sql"));

call("$customer.tenants.example.test", $port);
call(strrev($customer) . '.tenants.example.test', $port);
call("www.$customer.test", $port);
call('api.stripe.test', $port);
call(getenv('SEARCH_HOST'), $port);
call(parse_ini_file("$folder/services.ini")['tax'], $port);
call(long2ip(0xc0000207), $port);
call('192.0.2.8', $port);
echo "done\n";
