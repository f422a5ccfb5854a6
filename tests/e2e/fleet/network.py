"""Hosts in network namespaces of their own, each wired to a central one. Nothing outside those
namespaces is changed, and they end with the processes that hold them."""

import subprocess

CENTRAL_ADDRESS = "10.77.0.1"


def can_make_namespaces():
    probe = "ip link add name near type veth peer name far && ip link add name lan type bridge && nft add table inet probe"
    try:
        return subprocess.run(["unshare", "--net", "sh", "-c", probe], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


class Namespace:
    def __init__(self):
        command = ["unshare", "--net", "sh", "-c", "echo made; exec cat"]
        self.holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout.readline() == b"made\n"
        self.enter = ["nsenter", f"--net=/proc/{self.holder.pid}/ns/net"]
        self.run("ip link set lo up")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.holder.communicate()

    def run(self, script):
        subprocess.run([*self.enter, "sh", "-ec", script], check=True)

    def become_central(self):
        # A bridge without a hardware address of its own takes a new port's, and cuts off the earlier hosts.
        self.run("ip link add lan address 02:00:00:00:00:01 type bridge")
        self.run(f"ip address add {CENTRAL_ADDRESS}/24 dev lan; ip link set lan up")

    def wire(self, host, number):
        self.run(f"ip link add port{number} type veth peer name eth0 netns {host.holder.pid}")
        self.run(f"ip link set port{number} master lan up")
        host.run(f"ip address add 10.77.0.{10 + number}/24 dev eth0; ip link set eth0 up")

    def cut_off(self):
        """Packets vanish, as in a real partition, and neither side is told."""
        chain = "add chain inet cut in { type filter hook input priority 0; policy drop; }"
        self.run(f"nft 'add table inet cut; {chain}'")

    def heal(self):
        self.run("nft delete table inet cut")
