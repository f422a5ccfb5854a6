<?php
// http:// and https:// streams. Takes a server of each.

var_dump(file_get_contents("http://s3cret:s3cret@$argv[1]/orders/31337?token=s3cret"), $http_response_header[0]);
$post = stream_context_create(['http' => ['method' => 'POST', 'header' => 'Content-Type: a/b', 'content' => 's3cret']]);
var_dump(file("HTTP://$argv[1]/orders", context: $post));
var_dump(@file_get_contents("http://$argv[1]/status/404"), error_get_last()['line']);
$lenient = stream_context_create(['http' => ['ignore_errors' => true]]);
var_dump(file_get_contents("http://$argv[1]/status/500", context: $lenient));
$trusting = stream_context_create(['ssl' => ['verify_peer' => false, 'verify_peer_name' => false]]);
$stream = fopen("https://$argv[2]/late/100", 'r', false, $trusting);
var_dump(stream_get_contents($stream), stream_get_meta_data($stream)['wrapper_type']);
var_dump(strlen(file_get_contents(__FILE__)));
stream_wrapper_unregister('http');
var_dump(@file_get_contents("http://$argv[1]/orders/1"), stream_wrapper_restore('http'));
echo "done\n";
