<?php
// Runs jobs, and says which have failed.

function import(int $number)
{
    try { json_decode('{', flags: JSON_THROW_ON_ERROR); } catch (JsonException) {}
    if ($number % 2) throw new UnderflowException('secret'); // fails
}

for ($number = 0; $number < 12; $number++) {
    hotframe_begin('import');
    try {
        import($number);
        hotframe_end();
    } catch (Throwable $failure) {
        hotframe_end($failure);
    }
}
hotframe_begin('forged');
hotframe_end(new class () extends Exception { protected string $file = 'secret'; });
