<?php

return ['default' => 'memory', 'stores' => ['memory' => ['driver' => 'array']]];
