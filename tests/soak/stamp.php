<?php
// Requested before and after each of the application's requests, on the same connection.
echo getmypid(), ' ', hrtime(true);
