<?php

namespace App\Jobs;

class Crash implements \Illuminate\Contracts\Queue\ShouldQueue
{
    use \Illuminate\Bus\Queueable;
    use \Illuminate\Queue\InteractsWithQueue;

    public function handle(): void
    {
        throw new \RuntimeException('no paper');
    }
}
