<?php
// Two slow requests and a quick one at once, without asking curl which have ended. Takes two servers.

$multi = curl_multi_init();
$handles = array_map('curl_init', ["$argv[1]/sleep/300", "$argv[1]/sleep/300", "$argv[2]/status/500"]);
foreach ($handles as $handle) {
    curl_setopt($handle, CURLOPT_RETURNTRANSFER, true);
    curl_multi_add_handle($multi, $handle);
}
$start = hrtime(true);
do {
    curl_multi_exec($multi, $running);
} while ($running > 0 && curl_multi_select($multi) >= 0);
$seconds = (hrtime(true) - $start) / 1e9;
// The agent has left the messages for the program.
for ($messages = 0; curl_multi_info_read($multi); $messages++);
echo json_encode([$seconds, curl_getinfo($handles[2], CURLINFO_TOTAL_TIME), $messages]);
