<?php
// Excimer as it is used in production: started for each request, with its log written out.

(function () {
    static $profiler;
    $profiler = new ExcimerProfiler();
    $profiler->setPeriod((float) getenv('EXCIMER_PERIOD'));
    $profiler->start();
    register_shutdown_function(function () use ($profiler) {
        $profiler->stop();
        $log = $profiler->getLog();
        if (count($log) > 0) {
            file_put_contents(get_cfg_var('excimer_log'), $log->formatCollapsed(), FILE_APPEND);
        }
    });
})();
