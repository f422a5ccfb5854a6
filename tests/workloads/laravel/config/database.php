<?php

return [
    'default' => 'library',
    'connections' => ['library' => ['driver' => 'sqlite', 'database' => storage_path('library.sqlite')]],
];
