<?php
// Sets the status in the ways that the query lists, in that order.

hotframe_route($_SERVER['QUERY_STRING']);
foreach (explode(',', $_SERVER['QUERY_STRING']) as $way) {
    match ($way) {
        'code' => @http_response_code(500),
        'ok' => @http_response_code(200),
        'line' => header('HTTP/1.1 503 Busy'),
        'header' => header('Status: 502 Bad'),
        'callback' => header_register_callback(fn () => http_response_code(504)),
        'send' => print(str_repeat(' ', 10_000)),
    };
}
