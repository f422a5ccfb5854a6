<?php
// Gives the worker a second thread, which never runs again.

$libc = FFI::cdef('int pthread_create(long*, void*, void*, void*); void* dlsym(void*, const char*);');
$thread = $libc->new('long');
if ($libc->pthread_create(FFI::addr($thread), null, $libc->dlsym(null, 'pause'), null) !== 0) {
    throw new RuntimeException('cannot start a thread');
}
