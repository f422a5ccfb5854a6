<?php

namespace App\Jobs;

class Remind implements \Illuminate\Contracts\Queue\ShouldQueue
{
    use \Illuminate\Bus\Queueable;
    use \Illuminate\Queue\InteractsWithQueue;

    public function displayName(): string
    {
        return 'Remind ada@example.com';
    }

    public function handle(): void
    {
        usleep(20_000);
    }
}
