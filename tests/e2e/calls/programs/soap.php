<?php
// SoapClient, with a WSDL, an answer and a fault. Takes a server.

$client = new SoapClient("http://$argv[1]/tides.wsdl", ['cache_wsdl' => WSDL_CACHE_NONE]);
$client->__setLocation("http://s3cret:s3cret@$argv[1]/Harbour/Tides?key=s3cret");
var_dump($client->height('s3cret'));
try {
    $client->height('nowhere');
} catch (SoapFault $fault) {
    echo $fault->getMessage(), "\n";
}
echo "done\n";
