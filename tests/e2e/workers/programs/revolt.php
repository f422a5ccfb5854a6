<?php
// A stand-in for Revolt's event loop and Amp's functions, as far as the agent looks at them.

namespace Revolt\EventLoop\Internal {
    abstract class AbstractDriver
    {
        protected array $timers = [];
        private \SplQueue $microtasks;

        public function __construct()
        {
            $this->microtasks = new \SplQueue;
        }

        public function queue(\Closure $task): void
        {
            $this->microtasks->enqueue($task);
        }

        public function delay(float $seconds, \Closure $task): void
        {
            $this->timers[] = [microtime(true) + $seconds, $task];
            usort($this->timers, fn($a, $b) => $a[0] <=> $b[0]);
        }

        public function run(): void
        {
            while (count($this->microtasks) > 0 || $this->timers) {
                $due = count($this->microtasks) > 0 ? time(...) : $this->awaitTimer();
                (new \Fiber(function () use ($due): void {
                    $due();
                    $this->invokeMicrotasks();
                }))->start();
            }
        }

        private function awaitTimer(): \Closure
        {
            [$time, $task] = array_shift($this->timers);
            $this->dispatch(max(0, (int) (($time - microtime(true)) * 1e6)));
            return $task;
        }

        private function invokeMicrotasks(): void
        {
            while (!$this->microtasks->isEmpty()) {
                $this->microtasks->dequeue()();
            }
        }
    }
}

namespace Revolt\EventLoop\Driver {
    use Revolt\EventLoop\Internal\AbstractDriver;

    class StreamSelectDriver extends AbstractDriver
    {
        protected function dispatch(int $microseconds): void
        {
            \usleep($microseconds);
        }
    }

    class EvDriver extends AbstractDriver
    {
        protected function dispatch(int $microseconds): void
        {
            (new \EvLoop)->run($microseconds);
        }
    }

    class EventDriver extends AbstractDriver
    {
        protected function dispatch(int $microseconds): void
        {
            (new \EventBase)->loop($microseconds);
        }
    }

    class UvDriver extends AbstractDriver
    {
        protected function dispatch(int $microseconds): void
        {
            \uv_run($microseconds);
        }
    }
}

namespace Revolt {
    class EventLoop
    {
        public static function getDriver(): EventLoop\Internal\AbstractDriver
        {
            static $driver;
            return $driver ??= new (getenv('REVOLT_DRIVER'));
        }

        public static function run(): void
        {
            (new \Fiber(self::getDriver()->run(...)))->start();
        }
    }
}

namespace Amp {
    function async(\Closure $task): void
    {
        \Revolt\EventLoop::getDriver()->queue($task);
    }

    function delay(float $seconds): void
    {
        \Revolt\EventLoop::getDriver()->delay($seconds, \Fiber::getCurrent()->resume(...));
        \Fiber::suspend();
    }
}
