<?php

namespace App\Jobs;

class GiveUp implements \Illuminate\Contracts\Queue\ShouldQueue
{
    use \Illuminate\Bus\Queueable;
    use \Illuminate\Queue\InteractsWithQueue;

    public function handle(): void
    {
        $this->fail();
    }
}
