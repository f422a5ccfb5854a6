<?php
// RoadRunner's classes, as far as the agent looks at them. A frame from the server is four digits, and so many bytes of JSON.

namespace Spiral\Goridge {
    class StreamRelay
    {
        public function waitFrame(): ?array
        {
            return json_decode(fread(STDIN, (int) fread(STDIN, 4) ?: 1), true);
        }

        public function send(string $frame): void
        {
            fwrite(STDOUT, "$frame\n");
        }
    }
}

namespace Spiral\RoadRunner {
    class Worker
    {
        public function __construct(public \Spiral\Goridge\StreamRelay $relay = new \Spiral\Goridge\StreamRelay) {}

        public function waitPayload(): ?array
        {
            return $this->relay->waitFrame();
        }

        public function error(string $error): void
        {
            $this->relay->send($error);
        }
    }
}

namespace Spiral\RoadRunner\Http {
    class Request
    {
        public function __construct(public string $method, public string $uri, public array $headers) {}
    }

    class HttpWorker
    {
        public function __construct(public \Spiral\RoadRunner\Worker $worker, private string $codec) {}

        public function waitRequest(): ?Request
        {
            $sent = $this->worker->waitPayload();
            // A message of protobuf's extension has no properties.
            return $sent ? $this->requestFrom($sent, ...match ($this->codec) {
                'json' => ['context' => $sent],
                'protobuf' => ['message' => new Request($sent['method'], $sent['uri'], [])],
                'extension' => ['message' => new \stdClass],
            }) : null;
        }

        private function requestFrom(array $sent, ?array $context = null, ?object $message = null): Request
        {
            \parse_str('', $query);
            return new Request(...$sent);
        }

        public function respond(int $status): void
        {
            $this->worker->relay->send((string) $status);
        }
    }

    class PSR7Worker
    {
        public function configureServer(Request $request): array
        {
            return ['REQUEST_TIME_FLOAT' => $this->timeFloat(), 'REQUEST_URI' => $request->uri];
        }

        protected function timeFloat(): float
        {
            return \microtime(true);
        }
    }
}
