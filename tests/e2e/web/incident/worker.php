<?php
require __DIR__ . '/src/faults.php';

for ($job = 0; $job < 30; $job++) {
    hotframe_begin('SyncCatalog');
    Shop\syncCatalog();
    hotframe_end();
}
