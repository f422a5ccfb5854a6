<?php
// Three jobs, which together take longer than one delivery.

class Worker
{
    public function run(): void
    {
        $this->wait();
    }

    private function wait(): void
    {
        usleep(200_000);
    }
}

for ($step = 1; $step <= 3; $step++) {
    hotframe_begin("job$step");
    hotframe_label('step', (string) $step);
    (new Worker())->run();
}
