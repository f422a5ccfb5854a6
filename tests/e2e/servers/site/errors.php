<?php
// A small framework that answers 500 to whatever its pages throw.

function lookUp() { try { throw new OutOfBoundsException(); } catch (Throwable) {} }
function checkout() { throw new DomainException('secret'); }

lookUp();
try {
    match ($_GET['do']) {
        'throw' => checkout(),
        'unavailable' => http_response_code(503),
        'late' => [print(str_repeat(' ', 10_000)), flush(), trigger_error('secret', E_USER_ERROR)],
        'warn' => @file_get_contents('/secret'),
        'fine' => null,
    };
} catch (Throwable) {
    lookUp();
    http_response_code(500);
}
fastcgi_finish_request();
lookUp();
