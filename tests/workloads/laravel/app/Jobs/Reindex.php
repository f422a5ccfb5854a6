<?php

namespace App\Jobs;

class Reindex implements \Illuminate\Contracts\Queue\ShouldQueue
{
    use \Illuminate\Bus\Queueable;
    use \Illuminate\Queue\InteractsWithQueue;

    public function handle(): void
    {
        dispatch((new Remind())->onConnection('sync'));
        try {
            dispatch((new Crash())->onConnection('sync'));
        } catch (\RuntimeException) {
            hash_pbkdf2('sha1', 'index', 'shelf', 30_000);
        }
    }
}
