<?php
// Paths whose words come from the code, and from outside. Takes a server and a person's name.

[, $server, $name] = $argv;
define('BASE', "http://$server");
const LEDGER = '/ledger/entries/';

function get(string $url): void
{
    $handle = curl_init($url);
    curl_setopt($handle, CURLOPT_RETURNTRANSFER, true);
    curl_exec($handle);
}

class Wiki
{
    protected string $history = '/revisions';

    function read(string $title): void
    {
        get(BASE . $this->pathOf($title) . $this->history);
    }

    private function pathOf(string $title): string
    {
        return "/wiki/$title";
    }
}

function avatar(string $name): CurlHandle
{
    return curl_init(BASE . "/avatars/$name.png");
}

foreach (['disputes', 'mandates'] as $endpoint) {
    get(BASE . "/v1/$endpoint");
}
foreach (['-a', '-b', '-c'] as $suffix) {
    get(BASE . "/customers/$name$suffix");
    (new Wiki)->read($name . $suffix);
}
file_get_contents(BASE . LEDGER . $name);
$multi = curl_multi_init();
curl_multi_add_handle($multi, avatar($name));
do {
    curl_multi_exec($multi, $running);
} while ($running && curl_multi_select($multi) >= 0);
