<?php

namespace App;

use Illuminate\Queue\Events\JobProcessing;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Queue;

class Commands extends \Illuminate\Foundation\Console\Kernel
{
    protected function commands(): void
    {
        $this->command('library:install', function (): void {
            DB::unprepared("
                PRAGMA journal_mode = WAL;
                CREATE TABLE jobs (id INTEGER PRIMARY KEY, queue, payload, attempts INT, reserved_at INT, available_at INT, created_at INT);
                CREATE TABLE books AS WITH RECURSIVE n(id) AS (VALUES (1) UNION SELECT id + 1 FROM n LIMIT 26)
                    SELECT id, 'atlas-' || char(96 + id) AS slug FROM n;
                CREATE TABLE loans AS SELECT a.id AS book_id FROM books a, books b, books c WHERE b.id <= a.id");
        });
        $this->command('library:queue {jobs*}', function (array $jobs): void {
            foreach ($jobs as $job) {
                dispatch(new ("App\\Jobs\\$job")());
            }
        });
        $this->command('library:audit {status}', function (int $status): int {
            $this->call('list', ['--raw' => true]);
            dispatch((new Jobs\Remind())->onConnection('sync'));
            return $status;
        });
        $this->command('library:import', function (): void {
            foreach (['first', 'second'] as $part) {
                hotframe_begin("import $part");
                hotframe_end();
            }
        });
        $this->command('library:drain', function (): void {
            $this->call('queue:work', ['--stop-when-empty' => true, '--sleep' => 0]);
            time_nanosleep(0, 80_000_000);
        });
        if (getenv('OWN_JOBS')) {
            Queue::before(fn (JobProcessing $event) => hotframe_begin('own ' . $event->job->resolveName()));
            Queue::after(fn () => hotframe_end());
        }
    }
}
