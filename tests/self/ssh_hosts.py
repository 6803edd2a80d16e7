# SPDX-License-Identifier: GPL-2.0-only
"""
Usage: ssh_hosts.py FOLDER HOST... -- COMMAND
Runs a command beside ssh servers, each in a network namespace of its own. A host whose name
starts with "down" has no server. Start it with SANDBOX, so that all of this is private, and
ends with the command.
"""
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

# Not root inside: an ssh server would then want to change its groups, which it may not.
SANDBOX = ["unshare", "--map-user=1000", "--map-group=1000", "--keep-caps", "--net", "--mount",
           "--pid", "--fork", "--kill-child", "--mount-proc"]
BOOT = """
echo {name} >/proc/sys/kernel/hostname || hostname {name}
echo ready; read -r wired
ip address add 10.0.{number}.2/24 dev eth0; ip link set eth0 up
exec {server}
"""


def sh(script):
    subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.DEVNULL)


def make_user(folder):
    (folder / "home/.ssh").mkdir(parents=True, mode=0o700)
    (folder / "passwd").write_text(f"tester:x:1000:1000::{folder}/home:/bin/sh\n")
    os.environ.update(HOME=f"{folder}/home", USER="tester", LOGNAME="tester")
    sh("""chmod 700 home; mount --bind passwd /etc/passwd
          ssh-keygen -q -t ed25519 -N '' -f home/.ssh/id_ed25519
          install -m 600 home/.ssh/id_ed25519.pub home/.ssh/authorized_keys
          dropbearkey -t ed25519 -f host_key 2>&1""")


def start_host(number, name):
    down = name.startswith("down")
    server = "sleep infinity" if down else f"dropbear -F -E -s -r host_key -P {name}.pid"
    with open(f"{name}.log", "w") as log:
        host = subprocess.Popen(["unshare", "--net", "--uts", "sh", "-ec",
                                 BOOT.format(name=name, number=number, server=server)],
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
    assert host.stdout.readline() == b"ready\n"
    sh(f"""ip link add to{number} type veth peer name eth0 netns {host.pid}
           ip address add 10.0.{number}.1/24 dev to{number}; ip link set to{number} up""")
    host.stdin.write(b"\n")
    host.stdin.close()
    address = f"10.0.{number}.2"
    while not down:
        assert host.poll() is None, Path(f"{name}.log").read_text()
        with socket.socket() as probe:
            if not probe.connect_ex((address, 22)):
                break
        time.sleep(0.05)
    return address


def main(folder, *words):
    assert os.getpid() == 1, "start this with SANDBOX"
    split = words.index("--")
    os.chdir(folder)
    os.environ.update(PATH=os.environ["PATH"] + ":/usr/sbin:/sbin", PWD=folder)
    make_user(Path(folder))
    Path("inventory").write_text("".join(f"{name} ansible_host={start_host(number, name)}\n"
                                         for number, name in enumerate(words[:split], 1)))
    return subprocess.run(words[split + 1:]).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
