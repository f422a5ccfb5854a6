<?php
// Waits in C functions that FFI calls.

function plainly(FFI $libc): void
{
    $libc->usleep(100_000);
}

function as_argument(FFI $libc): void
{
    $libc->abs($libc->usleep(100_000));
}

$libc = FFI::cdef('int usleep(unsigned); int abs(int);');
plainly($libc);
as_argument($libc);
