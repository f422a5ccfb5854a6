"""Strict stand-ins for Pyroscope and an OTLP receiver. They read protobuf by field number, with no code of the daemon's."""

import gzip
import json
import re
import threading
import time
from collections import Counter, defaultdict, namedtuple
from http.server import BaseHTTPRequestHandler, HTTPServer

Sample = namedtuple("Sample", "service type stack labels value")


def varint(data, at):
    value = shift = 0
    while True:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
        if data[at - 1] < 128:
            return value, at


def fields(data, known):
    """`known` has a letter for each field from 1 on: v for a varint, f for 64 bits, b for bytes, - for one that is not expected."""
    found, at = defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        assert known[(key >> 3) - 1] == {0: "v", 1: "f", 2: "b"}[key & 7], f"field {key >> 3} of {known}"
        if key & 7 == 1:
            value, at = int.from_bytes(data[at : at + 8], "little"), at + 8
        else:
            value, at = varint(data, at)
        if key & 7 == 2:
            assert at + value <= len(data)
            value, at = data[at : at + value], at + value
        found[key >> 3].append(value)
    return found


def packed(parts):
    data, numbers, at = b"".join(parts), [], 0
    while at < len(data):
        number, at = varint(data, at)
        numbers.append(number)
    return numbers


def one(values, absent=0):
    assert len(values) <= 1
    return values[0] if values else absent


def pprof_samples(zipped, series=None):
    """Holds a profile to Pyroscope's default limits. Returns its time too."""
    data = gzip.decompress(zipped)
    profile = fields(data, "bbbbbb--vvbv-v")
    assert len(data) <= 2_000_000 and len(profile[2]) <= 16_000
    assert -600 < time.time() - one(profile[9]) / 1e9 < 3600
    text = [each.decode() for each in profile[6]]
    types = [text[one(fields(each, "vv")[1])] for each in profile[1]]
    assert text[0] == "" and types and not any("-" in each for each in types)
    functions = {one(each[1]): text[one(each[2])] for each in (fields(each, "vvvvv") for each in profile[5])}
    places = {one(each[1]): functions[one(fields(one(each[4]), "vv")[1])] for each in (fields(each, "vvvb") for each in profile[4])}
    assert 0 not in functions and 0 not in places
    samples = []
    for sample in (fields(each, "bbb") for each in profile[2]):
        labels = {text[one(each[1])]: text[one(each[2])] for each in (fields(each, "vv") for each in sample[3])}
        assert len(labels) == len(sample[3]) and len(labels) + len(series or ()) <= 30
        assert all(re.fullmatch(r"[A-Za-z_]\w*", key) and len(value.encode()) <= 2048 for key, value in labels.items())
        stack = ";".join(places[each] for each in reversed(packed(sample[1])))
        service = series["service_name"] if series else labels.get("service")
        samples += [Sample(service, kind, stack, labels, value) for kind, value in zip(types, packed(sample[2]), strict=True)]
    return samples, one(profile[9])


def otlp_samples(data):
    request = fields(data, "bb")
    tables = fields(one(request[2]), "bbbbbbb")
    assert all(tables[table][0] == b"" for table in (1, 2, 3, 5, 6, 7))
    assert all(len(set(entries)) == len(entries) for entries in tables.values())
    links = [(one(each[1]).hex(), one(each[2]).hex()) for each in (fields(each, "bb") for each in tables[4])]
    assert links[0] == ("0" * 32, "0" * 16) and all((len(trace), len(span)) == (32, 16) for trace, span in links)
    text = [each.decode() for each in tables[5]]
    functions = [text[one(fields(each, "vvvv")[1])] for each in tables[3]]
    places = [functions[one(fields(one(fields(each, "vvb")[3], b""), "vvv")[1])] for each in tables[2]]
    value_of = lambda value: one(fields(one(value, b""), "b")[1], b"").decode()
    attributes = [(text[one(each[1])], value_of(each[2])) for each in (fields(each, "vb") for each in tables[6])]
    samples = []
    for resource in (fields(each, "bb") for each in request[1]):
        own = {one(each[1]).decode(): value_of(each[2]) for each in (fields(each, "bb") for each in fields(one(resource[1]), "b")[1])}
        for profile in (fields(each, "bbfvbv") for scope in resource[2] for each in fields(scope, "bb")[2]):
            assert len(profile[2]) <= 16_000 and one(profile[3]) and one(profile[5])
            kind = text[one(fields(one(profile[1]), "vv")[1])]
            for sample in (fields(each, "vbvb") for each in profile[2]):
                labels = dict(attributes[each] for each in packed(sample[2]))
                assert len(labels) == len(packed(sample[2])) and "trace_id" not in labels
                if one(sample[3]):
                    labels["trace_id"], labels["span_id"] = links[one(sample[3])]
                stack = ";".join(places[each] for each in reversed(packed(fields(tables[7][one(sample[1])], "b")[1])))
                samples.append(Sample(own.get("service.name"), kind, stack, labels, one(packed(sample[4]))))
    return samples


class Receiver(HTTPServer):
    """While `answers` has any (status, headers, body), each request gets the next, and is not taken."""

    def __init__(self, kind):
        super().__init__(("127.0.0.1", 0), Handler)
        self.kind, self.url = kind, f"http://127.0.0.1:{self.server_port}"
        self.option = ["--push", f"{kind}={self.url}"]
        self.samples, self.answers, self.requests, self.faults, self.profiles = [], [], [], [], set()
        self.is_down, self.most_age_s = False, 3600
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def sums(self, kind="wall", key=lambda sample: sample.stack):
        assert not self.faults
        sums = Counter()
        for sample in list(self.samples):
            if sample.type == kind:
                sums[key(sample)] += sample.value
        return dict(+sums)

    def take(self, path, headers, body):
        """Returns the answer. Like the real one, Pyroscope keeps a request's good profiles and names the others."""
        if self.kind == "otlp":
            assert (path, headers["Content-Type"], headers["Content-Encoding"]) == ("/v1development/profiles", "application/x-protobuf", "gzip")
            self.samples += otlp_samples(gzip.decompress(body))
            return 200, {}, b""
        assert (path, headers["Content-Type"]) == ("/push.v1.PusherService/Push", "application/proto")
        errors, size = [], 0
        for index, series in enumerate(fields(each, "bb") for each in fields(body, "b")[1]):
            labels = {one(each[1]).decode(): one(each[2]).decode() for each in (fields(each, "bb") for each in series[1])}
            assert labels["service_name"] and re.fullmatch(r"\w+", labels["__name__"])
            zipped = one(fields(one(series[2]), "b")[1])
            size += len(gzip.decompress(zipped))
            samples, start = pprof_samples(zipped, labels)
            identity = (*labels.values(), start // 10**6)
            assert identity not in self.profiles and size <= 2_000_000
            self.profiles.add(identity)
            if time.time() - start / 1e9 > self.most_age_s:
                errors.append(f"push series with index {index} and id  failed: too old")
            else:
                self.samples += samples
        refusal = json.dumps({"code": "invalid_argument", "message": "; ".join(errors)}).encode()
        return (400, {"Content-Type": "application/json"}, refusal) if errors else (200, {}, b"")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        status, headers, answer = (503, {}, b"") if receiver.is_down else receiver.answers.pop(0) if receiver.answers else (0, {}, b"")
        try:
            if not status:
                status, headers, answer = receiver.take(self.path, self.headers, body)
        except Exception as fault:
            receiver.faults.append(fault)
        receiver.requests.append((time.monotonic(), self.headers))
        self.send_response(status or 200)
        for name, value in {**headers, "Content-Length": len(answer)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass
