<?php
// Requests with one curl handle and its copies. Takes a server, and one that refuses.

function fetch(CurlHandle $handle): void {
    curl_setopt($handle, CURLOPT_RETURNTRANSFER, true);
    var_dump(curl_exec($handle), curl_errno($handle), curl_getinfo($handle, CURLINFO_RESPONSE_CODE));
}

$handle = curl_init("http://s3cret:s3cret@$argv[1]/orders/31337?token=s3cret#s3cret");
fetch($handle);
curl_setopt_array($handle, [CURLOPT_URL => "$argv[1]/users/s3cret@example.test", CURLOPT_POSTFIELDS => 's3cret']);
fetch($handle);
fetch(clone $handle);
curl_setopt($handle, CURLOPT_CUSTOMREQUEST, 'DELETE');
fetch(curl_copy_handle($handle));
curl_reset($handle);
curl_setopt($handle, CURLOPT_URL, new class ($argv[1]) {
    function __construct(private string $server) {}
    function __toString() { echo "converted\n"; return "http://$this->server/status/404"; }
});
curl_setopt($handle, CURLOPT_NOBODY, true);
fetch($handle);
curl_setopt_array($handle, [CURLOPT_URL => "http://$argv[1]/sleep/100", CURLOPT_HTTPGET => true]);
fetch($handle);
fetch(curl_init("http://$argv[2]/"));
fetch(curl_init('file://' . __DIR__ . '/missing'));
echo "done\n";
