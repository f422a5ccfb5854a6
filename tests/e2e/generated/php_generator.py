"""Makes a PHP program from a seed, together with its call graph.

A program is built from the bottom up. Each feature of the language wraps a few earlier steps into a
new one. Most steps take some dozens of nanoseconds, so the stack changes while the ticker reads it.
"""

import random
from dataclasses import dataclass
from pathlib import Path

from call_graph import Call

MAIN = "main.php"


@dataclass
class Step:
    code: str  # statements on one line, which turn the integer $x into another
    calls: list[Call]  # the frames that they can put on top of the one that they run in
    cost: int  # roughly, in function calls
    fits_destructor: bool = True  # where PHP neither switches fibers nor collects garbage


def quoted(code: str) -> str:
    return "'" + code.replace("\\", "\\\\").replace("'", "\\'") + "'"


class Program:
    """`php main.php ROUNDS` prints a checksum for each round. A round takes some milliseconds."""

    def __init__(self, seed: int, forks: bool) -> None:
        self.random = random.Random(seed)
        self.lines = ["<?php"]
        self.parts: dict[str, str] = {}
        self.steps = [self.arithmetic() for _ in range(6)] + [self.internal() for _ in range(3)]

        features = [self.function, self.method, self.closure, self.callback, self.magic, self.recursion]
        features += [self.generator, self.delegation, self.exception, self.destructor]
        costly = [self.fiber, self.evaluated, self.included, self.garbage]
        for budget, choice in [(10, features), (60, features * 2 + costly), (400, features + costly)]:
            for feature in self.random.sample(choice, len(choice)):
                self.steps.append(feature(budget))

        # Each step gets about the same time, whether or not a later one uses it as well.
        turns = [self.repeated(step, 1 + 2000 // step.cost) for step in self.steps]
        turns += [self.litter(), *([self.fork(4000)] if forks else [])]
        body = self.sequence(self.random.sample(turns, len(turns)))
        self.declare(f'for ($x = $round = 0; $round < $argv[1]; $round++) {{ {body.code} echo "$x\\n"; }}')
        self.roots = [Call(MAIN, body.calls), Call("[compile]"), Call("[engine]"), Call("[lost]")]
        # From 8.4 on the collector keeps a fiber, which PHP resumes without a caller to end it at shutdown.
        self.roots.append(Call("gc_destructor_fiber"))

    def write(self, folder: Path) -> Path:
        for name, text in {MAIN: "\n".join(self.lines), **self.parts}.items():
            (folder / name).write_text(text + "\n")
        return folder / MAIN

    # Each declaration has a line of its own, and is named for it.

    @property
    def line(self) -> int:
        return len(self.lines) + 1

    def declare(self, code: str) -> None:
        self.lines.append(code)

    def sequence(self, steps: list[Step]) -> Step:
        calls = [call for step in steps for call in step.calls]
        code, cost = " ".join(step.code for step in steps), sum(step.cost for step in steps)
        return Step(code, calls, cost, all(step.fits_destructor for step in steps))

    def body(self, budget: int, in_destructor: bool = False) -> Step:
        fitting = [s for s in self.steps if s.cost <= budget and (s.fits_destructor or not in_destructor)]
        later_first = range(1, len(fitting) + 1)
        return self.sequence(self.random.choices(fitting, later_first, k=self.random.randint(1, 3)))

    def wrap(self, body: Step, code: str, calls: list[Call], cost: int = 1) -> Step:
        return Step(code, calls, body.cost + cost, body.fits_destructor)

    def in_function(self, body: Step) -> Step:
        name = f"f{self.line}"
        self.declare(f"function {name}($x) {{ {body.code} return $x; }}")
        return self.wrap(body, f"$x = {name}($x);", [Call(name, body.calls)])

    def repeated(self, step: Step, times: int) -> Step:
        code = f"for ($n = 0; $n < {times}; $n++) {{ {step.code} }}"
        return self.in_function(Step(code, step.calls, step.cost * times, step.fits_destructor))

    # The features.

    def arithmetic(self) -> Step:
        return Step(f"$x = ($x * {self.random.randrange(3, 99, 2)} + {self.random.randrange(999)}) % 1000003;", [], 1)

    def internal(self) -> Step:
        code, names = self.random.choice([
            ('$x = crc32(md5("$x")) % 1000003;', ["crc32", "md5"]),
            ("$x = abs(max($x, 5) - min($x, 900));", ["abs", "max", "min"]),
            ('$x += strlen(str_replace("1", "one", strrev("$x")));', ["str_replace", "strrev"]),
        ])  # fmt: skip
        return Step(code, [Call(name) for name in names], 3)

    def function(self, budget: int) -> Step:
        """Half of them are called while the call of another is being prepared."""
        step = self.in_function(self.body(budget))
        if self.random.random() < 0.5:
            return step
        outer = self.in_function(self.body(budget))
        both = self.sequence([step, outer])
        return self.wrap(both, f"$x = {outer.calls[0].name}({step.calls[0].name}($x));", both.calls)

    def method(self, budget: int) -> Step:
        body, name = self.body(budget), f"C{self.line}"
        static, target = self.random.choice([("static", f"{name}Child::"), ("", f"(new {name}Child)->")])
        self.declare(
            f"class {name} {{ {static} function run($x) {{ {body.code} return $x; }} }} "
            f"class {name}Child extends {name} {{}}"
        )
        return self.wrap(body, f"$x = {target}run($x);", [Call(f"{name}::run", body.calls)], 2)

    def closure_of(self, body: Step) -> tuple[str, Call, Call]:
        """An expression for a new closure, the call in that expression, and the closure's frame."""
        maker, frame = f"make{self.line}", Call(f"{{closure:{MAIN}:{self.line}}}", body.calls)
        self.declare(f"function {maker}($k) {{ return function ($x) use ($k) {{ {body.code} return $x + $k; }}; }}")
        return f"{maker}($x % 7)", Call(maker), frame

    def closure(self, budget: int) -> Step:
        body = self.body(budget)
        new, maker, frame = self.closure_of(body)
        code, calls = self.random.choice([
            (f"{new}($x)", [frame]),
            (f"{new}->__invoke($x)", [Call("Closure::__invoke", [frame])]),
            (f"{new}->bindTo(new stdClass)($x)", [Call("Closure::bindTo"), frame]),
        ])  # fmt: skip
        return self.wrap(body, f"$x = {code};", [maker, *calls], 4)

    def callback(self, budget: int) -> Step:
        step = self.in_function(self.body(budget))
        name = step.calls[0].name
        target = self.random.choice([f"'{name}'", f"{name}(...)"])
        return self.wrap(step, f"$x = array_map({target}, [$x])[0];", [Call("array_map", step.calls)], 3)

    def magic(self, budget: int) -> Step:
        body, name = self.body(budget), f"M{self.line}"
        method, declaration, use = self.random.choice([
            ("__call", "function __call($name, $all) { [$x] = $all;", f"(new {name})->missing($x)"),
            ("__callStatic", "static function __callStatic($name, $all) { [$x] = $all;", f"{name}::missing($x)"),
            ("__get", "function __get($name) { $x = (int) $name;", f'(new {name})->{{"$x"}}'),
            ("__invoke", "function __invoke($x) {", f"(new {name})($x)"),
        ])  # fmt: skip
        self.declare(f"class {name} {{ {declaration} {body.code} return $x; }} }}")
        return self.wrap(body, f"$x = {use};", [Call(f"{name}::{method}", body.calls)], 3)

    def recursion(self, budget: int) -> Step:
        """Often deeper than a note."""
        body, name, depth = self.body(budget), f"r{self.line}", self.random.randint(2, min(budget, 80))
        self.declare(f"function {name}($x, $n) {{ if ($n) return {name}($x, $n - 1); {body.code} return $x; }}")
        frame = Call(name, list(body.calls))
        frame.callees.append(frame)
        return self.wrap(body, f"$x = {name}($x, {depth});", [frame], depth)

    def generator_of(self, body: Step) -> Call:
        name = f"g{self.line}"
        self.declare(f"function {name}($x) {{ yield $x; {body.code} yield $x; return $x; }}")
        return Call(name, body.calls)

    def consume(self, body: Step, frame: Call, cost: int) -> Step:
        """The generator's function is also called directly, to create it."""
        code, calls = self.random.choice([
            (f"foreach ({frame.name}($x) as $x);", []),
            (f"[, $x] = iterator_to_array({frame.name}($x), false);", [Call("iterator_to_array", [frame])]),
            (f"$x = {frame.name}($x)->send(1);", [Call("Generator::send", [frame])]),
        ])  # fmt: skip
        return self.wrap(body, code, [frame, *calls], cost)

    def generator(self, budget: int) -> Step:
        body = self.body(budget)
        return self.consume(body, self.generator_of(body), 4)

    def delegation(self, budget: int) -> Step:
        bodies = [self.body(budget // 3) for _ in range(self.random.randint(2, 4))]
        frame = self.generator_of(bodies[0])
        for body in bodies[1:]:
            name = f"g{self.line}"
            self.declare(f"function {name}($x) {{ $x = yield from {frame.name}($x); {body.code} yield $x; return $x; }}")
            frame = Call(name, [frame, *body.calls])
        return self.consume(self.sequence(bodies), frame, 4 * len(bodies))

    def exception(self, budget: int) -> Step:
        body, cleanup = self.body(budget), self.body(budget)
        throw = f"{body.code} if ($x % 3) throw new Exception('', $x);"
        step = self.in_function(self.wrap(body, throw, [*body.calls, Call("Exception::__construct")], 10))
        both = self.sequence([step, cleanup])
        step = self.in_function(self.wrap(both, f"try {{ {step.code} }} finally {{ {cleanup.code} }}", both.calls))
        code = f"try {{ {step.code} }} catch (Exception $e) {{ $x = $e->getCode() + 1; }}"
        return self.wrap(step, code, [*step.calls, Call("Exception::getCode")])

    def destructible(self, body: Step) -> tuple[str, Call]:
        name = f"D{self.line}"
        self.declare(
            f"class {name} {{ static $x; public $self; "
            f"function __destruct() {{ $x = self::$x; {body.code} self::$x = $x; }} }}"
        )
        return name, Call(f"{name}::__destruct", body.calls)

    def destructor(self, budget: int) -> Step:
        body = self.body(budget, in_destructor=True)
        name, frame = self.destructible(body)
        return self.wrap(body, f"{name}::$x = $x; $o = new {name}; $o = null; $x = {name}::$x;", [frame], 4)

    def garbage(self, budget: int) -> Step:
        body = self.body(budget, in_destructor=True)
        name, frame = self.destructible(body)
        code = f"{name}::$x = $x; $o = new {name}; $o->self = $o; $o = null; gc_collect_cycles(); $x = {name}::$x;"
        # Inside a fiber, PHP 8.4 runs the destructors in another.
        collector = Call("[gc]", [frame, Call("gc_destructor_fiber", [frame])])
        return Step(code, [Call("gc_collect_cycles", [collector])], body.cost + 30, False)

    def litter(self) -> Step:
        """Enough to set the collector off by itself."""
        code = "for ($n = 0; $n < 10500; $n++) { $o = new stdClass; $o->self = $o; } gc_collect_cycles();"
        return self.in_function(Step(code, [Call("[gc]"), Call("gc_collect_cycles", [Call("[gc]")])], 30_000, False))

    def fiber(self, budget: int) -> Step:
        first, second = self.body(budget), self.body(budget)
        both = self.sequence([first, second])
        code = f"{first.code} $x = Fiber::suspend($x); {second.code}"
        new, maker, frame = self.closure_of(self.wrap(both, code, [*both.calls, Call("Fiber::suspend")]))
        before = Call(frame.name, [*first.calls, Call("Fiber::suspend")])
        after = Call(frame.name, [*second.calls, Call("Fiber::suspend")])
        code = f"$f = new Fiber({new}); $f->resume($f->start($x)); $x = $f->getReturn();"
        calls = [Call("Fiber::start", [before]), Call("Fiber::resume", [after])]
        calls += [maker, Call("Fiber::__construct"), Call("Fiber::getReturn")]
        return self.in_function(Step(code, calls, both.cost + 150, False))

    def script(self, budget: int, file: str) -> tuple[Step, Call]:
        """The code of a file or an eval. Some of it is in a closure that goes when the code does."""
        outer, inner = self.body(budget), self.body(budget)
        code = f"{outer.code} return (function ($x) {{ {inner.code} return $x; }})($x);"
        frame = Call(file, [*outer.calls, Call(f"{{closure:{file}:1}}", inner.calls)])
        return self.wrap(self.sequence([outer, inner]), code, [], 150), frame

    def evaluated(self, budget: int) -> Step:
        code, frame = self.script(budget, f"{MAIN}({self.line}) : eval()'d code")
        return self.in_function(self.wrap(code, f"$x = eval({quoted(code.code)});", [Call("[compile]"), frame]))

    def included(self, budget: int) -> Step:
        file = f"part{len(self.parts)}.php"
        code, frame = self.script(budget, file)
        self.parts[file] = f"<?php {code.code}"
        return self.in_function(self.wrap(code, f"$x = include __DIR__ . '/{file}';", [Call("[compile]"), frame]))

    def fork(self, budget: int) -> Step:
        """The child prints its own checksum, and the parent how the child ended."""
        step = self.body(budget // 10)
        child = self.repeated(step, 1 + 10 * budget // step.cost)
        code = (
            f'if ($round++ % 8 == 0) {{ if (pcntl_fork() == 0) {{ {child.code} echo "child $x\\n"; exit; }} '
            'pcntl_wait($status); echo "status $status\\n"; }'
        )
        calls = [*child.calls, Call("pcntl_fork"), Call("pcntl_wait"), Call("exit")]
        return self.in_function(Step(f"static $round = 0; {code}", calls, child.cost, False))
