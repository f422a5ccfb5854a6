"""A small WordPress site's samples and calls, as an agent would send them."""

from harness.fake_agent import MS, FakeAgent, batch

INTERNAL, MARKER, PROGRAM = 1, 3, 3
SCORES = "wp-content/plugins/scores/scores.php"
FUNCTIONS = {
    "index.php": {"file": b"index.php", "kind": 2},
    "do_action": {"file": b"wp-includes/plugin.php"},
    "sidebar": {"file": SCORES.encode()},
    "score": {"file": SCORES.encode()},
    "Client::send": {"file": b"wp-content/plugins/scores/vendor/acme/http/Client.php"},
    "wpdb::query": {"file": b"wp-includes/class-wpdb.php"},
    "Twig::render": {"file": b"vendor/twig/twig/src/Twig.php"},
    "mysqli_query": {"kind": INTERNAL},
    "curl_exec": {"kind": INTERNAL},
    "[sql] SELECT ?": {"file": b"db:3306", "kind": MARKER},
    "[sql] COMMIT": {"file": b"db:3306", "kind": MARKER},
    "[http] GET /rates": {"file": b"api:443", "kind": MARKER},
    "wp-blog-header.php": {"file": b"wp-blog-header.php", "kind": 2},
    "[hook] init": {"kind": MARKER},
    "[hook] footer": {"kind": MARKER},
    "[error] Declined": {"file": b"exception", "kind": MARKER},
}
SELECT = "score:5;mysqli_query;[sql] SELECT ?"
COMMIT = "sidebar:12;mysqli_query;[sql] COMMIT"
RATES = "sidebar:13;curl_exec;[http] GET /rates"


class Sent:
    """One batch, whose stacks are written as in a folded file."""

    def __init__(self, route=b"/", method=b"GET", **labels):
        self.nodes, self.samples, self.calls, self.requests = [], [], [], []
        self.facts = []
        labels = [{"key": key.encode(), "value": value} for key, value in labels.items()]
        self.context = {"service": b"blog", "route": route, "method": method, "labels": labels, "route_source": PROGRAM}

    def stack(self, folded):
        parent = 0
        for frame in folded.split(";"):
            name, line = frame.rsplit(":", 1) if frame[-1].isdigit() else (frame, 0)
            self.nodes += [parent, list(FUNCTIONS).index(name) + 1, int(line)]
            parent = len(self.nodes) // 3
        return parent

    def sample(self, folded, ms, request=0):
        self.samples.append({"weight_ns": ms * MS, "ticks": ms, "stack": self.stack(folded), "context": 1, "request": request})
        return self

    def call(self, request, runs=(), sums=(), loops=()):
        """A run is a stack, its calls, its errors and its milliseconds."""

        def numbers(runs):
            return [n for i, (stack, calls, errors, ms) in enumerate(runs) for n in (self.stack(stack), calls, errors, i, ms * MS)]

        loops = [self.stack(loop) for loop in loops]
        self.calls.append({"request": request, "context": 1, "runs": numbers(runs), "sums": numbers(sums), "loops": loops})
        return self

    def fact(self, request, kind, folded, size=0, **more):
        sample = {"weight_ns": size, "stack": self.stack(folded) if folded else 0, "context": 1, "request": request, **more}
        self.facts.append({"fact": kind, "samples": [sample]})
        return self

    def end(self, number, **more):
        request = {"number": number, "context": 1, "wall_ns": 500 * MS, "id": b"r%d" % number, "method": self.context["method"]}
        self.requests.append({**request, "start_offset_us": -500_000, "status": 200, **more})
        return self

    def batch(self, **more):
        functions = [{"name": name.encode(), **details} for name, details in FUNCTIONS.items()]
        members = {name: getattr(self, name) for name in ["nodes", "samples", "calls", "requests"]}
        return batch(functions=functions, contexts=[self.context], measured=self.facts, **members, **more)

    def to(self, daemon):
        FakeAgent(daemon, protocol_version=2).send(batch=self.batch()).finish()
