<?php

return [
    'default' => 'table',
    'connections' => [
        'table' => ['driver' => 'database', 'table' => 'jobs', 'queue' => 'default'],
        'sync' => ['driver' => 'sync'],
    ],
    'failed' => ['driver' => 'null'],
];
