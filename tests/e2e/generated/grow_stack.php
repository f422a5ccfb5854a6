<?php
// Valgrind 3.19 does not grow the stack for a handler with SA_ONSTACK, even where there is no other
// stack, and kills the program instead. So SIGURG stays blocked until the stack has grown.
function grow_stack(int $depth): void
{
    if ($depth > 0) {
        array_map('grow_stack', [$depth - 1]);
    }
}

grow_stack(2000);
pcntl_sigprocmask(SIG_UNBLOCK, [SIGURG]);
