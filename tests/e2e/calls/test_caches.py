"""Commands to Redis and Memcached, beside the servers' own counts."""

import socket

import pytest
from called import Called
from harness.databases import Memcached, Redis, RedisCluster


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


def test_phpredis_counts_what_redis_counts(tmp_path, redis):
    called = Called(tmp_path, "redis.php", "igbinary redis", redis.port)
    assert called.sums(target=redis.address) == {**redis.command_counts(), "[connect]": 1}
    assert called.sums()["GET"] == 5
    assert called.sums("errors") == {"AUTH": 1}
    assert called.sums("total_seconds")["BLPOP"] >= 0.1
    assert called.sums("total_seconds")["BRPOP"] >= 0.1
    assert ("Redis::rawcommand", "[cache] BLPOP") in {stack[-2:] for stack in called.stacks()}
    called.check_that_nothing_has_leaked()
    called.check_that_the_output_is_as_without_the_agent()


def test_memcached_counts_what_each_server_counts(tmp_path):
    with Memcached() as first, Memcached() as second, socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        port = refusing.getsockname()[1]
        called = Called(tmp_path, "memcached.php", "igbinary msgpack memcached", first.port, second.port, port)
        for server in [first, second]:
            stats = server.stats()
            assert called.sums(target=server.address) == {"GET": int(stats["cmd_get"]), "SET": int(stats["cmd_set"])}
        assert called.sums("errors") == called.sums(target=f"127.0.0.1:{port}") == {"DELETE": 1}
        called.check_that_nothing_has_leaked()
        called.check_that_the_output_is_as_without_the_agent()


def test_a_call_to_one_of_several_servers_goes_by_their_group(tmp_path, redis):
    with RedisCluster() as node, Redis() as other, Memcached() as first, Memcached() as second:
        addresses = [server.address for server in [node, redis, other, first, second]]
        called = Called(tmp_path, "groups.php", "igbinary msgpack redis memcached", *addresses)
    assert called.output == "done\n"
    assert {row["name"]: row["target"] for row in called.rows if row["name"] != "[connect]"} == {
        "GET": f"cluster of {node.address}",
        "INCR": "pool of " + ", ".join(sorted(addresses[1:3])),
        "DECR": other.address,
        "GETMULTI": "pool of " + ", ".join(sorted(addresses[3:])),
        "[session read]": "pool of " + ", ".join(sorted(addresses[1:3])),
    }


SESSION = {"[session read]": 4, "[session write]": 2, "[session touch]": 1, "[session destroy]": 1, "[session check]": 2}


def check_session(called, server):
    assert called.sums() == called.sums(target=server.address) == SESSION
    assert called.sums("errors") == {}
    called.check_that_nothing_has_leaked()
    called.check_that_the_output_is_as_without_the_agent()


def test_a_session_counts_what_redis_counts(tmp_path, redis):
    called = Called(tmp_path, "session.php", "igbinary redis", "redis", f"tcp://{redis.address}?prefix=s3cret")
    assert redis.command_counts() == dict(zip(["GET", "SETEX", "EXPIRE", "DEL", "EXISTS"], SESSION.values()))
    check_session(called, redis)


def test_a_session_that_starts_by_itself_is_counted(tmp_path, redis):
    ini = ["session.auto_start=1", "session.save_handler=redis", f"session.save_path=tcp://{redis.address}"]
    called = Called(tmp_path, "loaded.php", "igbinary redis", ini=ini)
    assert called.sums(target=redis.address) == {"[session read]": 1, "[session write]": 1}
    assert redis.command_counts() == {"GET": 1, "SETEX": 1}


def test_a_session_in_memcached_is_counted(tmp_path):
    with Memcached() as server:
        check_session(Called(tmp_path, "session.php", "igbinary msgpack memcached", "memcached", server.address), server)


def test_a_session_whose_server_is_down_fails_to_be_read(tmp_path):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{refusing.getsockname()[1]}"
        called = Called(tmp_path, "session.php", "igbinary redis", "redis", f"tcp://{address}")
    [row] = called.rows
    assert (row["name"], row["target"], row["calls"], row["errors"]) == ("[session read]", address, 4, 4)
    assert row["caller"]["file"].endswith("session.php")


def test_samples_show_the_peer_that_predis_waits_for(tmp_path, redis):
    called = Called(tmp_path, "predis.php", "", redis.port)
    assert ("fgets", f"[socket] {redis.address}") in {stack[-2:] for stack in called.stacks()}
    called.check_that_nothing_has_leaked()
