<?php
// A small application. The query key "do" says what a request does.

require_once __DIR__ . '/work.php';

switch ($_GET['do'] ?? 'nothing') {
    case 'compute':
        compute($_GET['ms'] ?? 20);
        break;
    case 'wait':
        wait($_GET['ms'] ?? 20);
        break;
    case 'both':
        compute(30);
        wait(60);
        compute(10);
        break;
    case 'missing':
        $ballast = str_repeat('x', 5_000_000);
        http_response_code(404);
        break;
    case 'named':
        compute(20);
        hotframe_route('checkout');
        break;
    case 'named-late':
        // Samples of this request have left by the time that the file is gone.
        while (file_exists($_GET['file'])) {
            usleep(1000);
        }
        hotframe_label('step', 'last');
        justBeforeTheName();
        hotframe_route('checkout');
        break;
    case 'redirect':
        header('Location: /login');
        break;
    case 'finish':
        echo getmypid();
        fastcgi_finish_request();
        compute(200);
        exit;
    case 'reset':
        opcache_reset();
        break;
    case 'fatal':
        compute(20);
        undefined();
    case 'jit':
        compute(200);
        $jit = opcache_get_status(false)['jit'];
        exit($jit['on'] ? 'on' : 'off');
    case 'stuck':
        stuck($_GET['in'], $_GET['file'] ?? '');
}
echo getmypid();
