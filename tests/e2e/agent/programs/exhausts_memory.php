<?php
// Takes all the address space that is left, and then calls functions that the agent has never seen.

$functions = array_map(fn ($number) => 'function_with_a_long_name_' . str_repeat('x', 200) . $number, range(1, 3000));
eval(implode(array_map(fn ($name) => "function $name() { usleep(100); }", $functions)));
$libc = FFI::cdef('void *malloc(size_t); long mmap(long, size_t, int, int, int, long);');
for ($size = 1 << 20; $size >= 4096; $size >>= 1) {
    while ($libc->mmap(0, $size, 0, 0x22, -1, 0) !== -1) {
    }
}
while ($libc->malloc(16) !== null) {
}
foreach ($functions as $function) {
    $function();
}
usleep(900_000);
echo 'done';
