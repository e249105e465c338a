"""Starts and stops the test services. testenv.sh installs them, and is the way to run this."""

import argparse
import contextlib
import dataclasses
import json
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

HERE = Path(__file__).parent
RUN = HERE / ".run"
STATE = RUN / "state.json"
SERVERS = ("minio", "postgres", "mysql", "trino")
HTTP = build_opener(ProxyHandler({}))


@dataclasses.dataclass
class State:
    """What one `make up` chose. The data is in a temporary folder, which any user can reach."""

    data: str
    settings: dict[str, str]
    pids: dict[str, int]

    def save(self) -> None:
        write(STATE, json.dumps(dataclasses.asdict(self), indent=2))

    def running(self, server: str) -> bool:
        """A pid may have been reused, so it counts only if its command names our data folder."""
        if server not in self.pids:
            return False
        ps = ["ps", "-ww", "-o", "args=", "-p", str(self.pids[server])]
        return self.data in subprocess.run(ps, capture_output=True, text=True, check=False).stdout

    def render(self, template: str, to: Path) -> None:
        text = Template((HERE / "templates" / template).read_text())
        write(to, text.substitute(self.settings, data=self.data))

    def start(self, server: str, command: list[Any], **options: Any) -> None:
        with (RUN / f"{server}.log").open("a") as log:
            self.pids[server] = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.data,
                start_new_session=True,
                **options,
            ).pid
        self.save()

    def wait(self, server: str, ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + 300
        while time.monotonic() < deadline and self.running(server):
            with contextlib.suppress(OSError, subprocess.CalledProcessError):
                if ready():
                    return
            time.sleep(0.3)
        log = RUN / f"{server}.log"
        sys.exit(f"{log.read_text()[-3000:]}\n{server} did not start; its log is {log}")

    def stop(self, server: str) -> None:
        # SIGINT is PostgreSQL's fast shutdown, which frees its shared memory. The others keep nothing.
        gentle = [signal.SIGINT] if server == "postgres" else []
        for how in [*gentle, signal.SIGKILL]:
            if self.running(server):
                os.kill(self.pids[server], how)
            deadline = time.monotonic() + 30
            while self.running(server) and time.monotonic() < deadline:
                time.sleep(0.1)


def write(path: Path, text: str) -> None:
    """Writes a file that only its owner can read, as most hold a password."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    path.write_text(text)


def new_state() -> State:
    settings = {name: secrets.token_hex(16) for name in ("s3_secret", "postgres_password", "mysql_password")}
    with contextlib.ExitStack() as sockets:
        for name in (*SERVERS, "console", "serve"):
            listener = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))
            settings[f"{name}_port"] = str(listener.getsockname()[1])
    data = tempfile.mkdtemp(prefix="lakeql-testenv-", dir="/tmp")
    os.chmod(data, 0o711)
    state = State(data, settings, {})
    state.save()
    return state


def start_minio(state: State, prefix: Path) -> None:
    folder = Path(state.data, "minio")
    # A folder in a single-drive MinIO's data is a bucket.
    (folder / "lakeql").mkdir(parents=True, exist_ok=True)
    address, console = (f"127.0.0.1:{state.settings[f'{name}_port']}" for name in ("minio", "console"))
    env = os.environ | {
        "MINIO_ROOT_USER": "lakeql",
        "MINIO_ROOT_PASSWORD": state.settings["s3_secret"],
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "HOME": str(folder.parent),
    }
    state.start(
        "minio", [prefix / "bin/minio", "server", folder, "--address", address, "--console-address", console], env=env
    )
    state.wait("minio", lambda: HTTP.open(f"http://{address}/minio/health/cluster", timeout=5))


def start_postgres(state: State, prefix: Path) -> None:
    home = Path(state.data, "postgres")
    cluster, password = home / "cluster", home / "password"
    port = state.settings["postgres_port"]
    write(password, state.settings["postgres_password"])
    user: dict[str, Any] = {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        for path in (home, password):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
    if not cluster.exists():
        options = ["--username=lakeql", f"--pwfile={password}", "--encoding=UTF8", "--locale=C"]
        # The method md5 uses SCRAM for every role but one whose password is stored as MD5.
        options += ["--auth=md5", "--set=password_encryption=scram-sha-256"]
        initdb = [str(prefix / "bin/initdb"), "--no-sync", *options, str(cluster)]
        subprocess.run(initdb, stdout=subprocess.DEVNULL, cwd=home, check=True, **user)
    settings = ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--max_connections=300", "--timezone=UTC"]
    settings += ["--wal_level=logical", "--max_replication_slots=64", "--max_wal_senders=64"]
    state.start("postgres", [prefix / "bin/postgres", "-D", cluster, "-p", port, *settings], **user)

    psql = [
        str(prefix / "bin/psql"),
        "-Xq",
        "-v",
        "ON_ERROR_STOP=1",
        "-h",
        "127.0.0.1",
        "-p",
        port,
        "-U",
        "lakeql",
        "postgres",
    ]
    env = os.environ | {"PGPASSWORD": state.settings["postgres_password"]}
    state.wait("postgres", lambda: subprocess.run([*psql, "-c", "SELECT"], env=env, capture_output=True, check=True))
    subprocess.run([*psql, "-f", HERE / "databases.sql"], env=env, check=True)


def start_mysql(state: State, prefix: Path) -> None:
    home = Path(state.data, "mysql")
    port = state.settings["mysql_port"]
    state.render("mysql.sql", home / "init.sql")
    server = [str(prefix / "bin/mysqld"), "--no-defaults", f"--datadir={home}/data"]
    # Nothing here needs to outlive a crash of the machine, and tests create many tables.
    server += ["--skip-log-bin", "--innodb-doublewrite=OFF", "--innodb-flush-method=nosync", "--performance-schema=OFF"]
    if os.geteuid() == 0:
        server.append("--user=root")
    if not (home / "data").exists():
        subprocess.run([*server, "--initialize-insecure"], capture_output=True, check=True)
    server += ["--bind-address=127.0.0.1", f"--port={port}", "--socket=", "--mysqlx=OFF", "--max-connections=300"]
    server += ["--local-infile=ON", "--innodb-buffer-pool-size=512M", "--innodb-redo-log-capacity=512M"]
    state.start("mysql", [*server, f"--init-file={home}/init.sql"])

    client = [str(prefix / "bin/mysql"), "--no-defaults", "-h127.0.0.1", f"-P{port}", "-ulakeql", "-eSELECT 1"]
    env = os.environ | {"MYSQL_PWD": state.settings["mysql_password"]}
    state.wait("mysql", lambda: subprocess.run(client, env=env, capture_output=True, check=True))


def start_trino(state: State, prefix: Path) -> None:
    home, server = Path(state.data, "trino"), prefix / "opt/trino-server"
    templates = HERE / "templates"
    for path in (templates / "config.properties", *templates.glob("*.json"), *templates.glob("catalog/*")):
        name = str(path.relative_to(templates))
        state.render(name, home / name)
    # Loading only these two plugins takes most of a minute off the start.
    (home / "plugin").mkdir(exist_ok=True)
    for plugin in ("iceberg", "hive"):
        with contextlib.suppress(FileExistsError):
            (home / "plugin" / plugin).symlink_to(server / "plugin" / plugin)
    # Tests send short queries on few cores, where the optimising compiler costs more than it gains.
    jvm = ["-Xms1G", "-Xmx3G", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=512M"]
    properties = [
        "-Djdk.attach.allowAttachSelf=true",
        "-Duser.timezone=UTC",
        "-Dfile.encoding=UTF-8",
        f"-Dconfig={home}/config.properties",
    ]
    command = [prefix / "bin/java", *jvm, *properties, "-cp", f"{server}/lib/*", "io.trino.server.TrinoServer"]
    state.start("trino", command, env=os.environ | {"AWS_EC2_METADATA_DISABLED": "true", "LC_ALL": "C.UTF-8"})
    state.wait("trino", lambda: trino_answers(state.settings["trino_port"]))


def trino_answers(port: str) -> bool:
    """Trino accepts statements a little before it has a node to run them on."""
    statement = b"SELECT count(*) FROM iceberg.information_schema.schemata, hive.information_schema.schemata"
    url, body = f"http://127.0.0.1:{port}/v1/statement", statement
    while url:
        with HTTP.open(Request(url, body or None, {"X-Trino-User": "testenv"}), timeout=60) as response:
            reply = json.load(response)
        url, body = reply.get("nextUri", ""), b""
    return "error" not in reply


def up(state: State, services: Path, postgres: Path, mysql: Path) -> None:
    starts = (start_minio, start_postgres, start_mysql, start_trino)
    for server, start, prefix in zip(SERVERS, starts, (services, postgres, mysql, services), strict=True):
        if not state.running(server):
            print(f"Starting {server} on 127.0.0.1:{state.settings[f'{server}_port']}", flush=True)
            start(state, prefix)
    for name in ("lakeql.yaml", "env"):
        state.render(name, RUN / name)
    print("The services are up. Their settings are in testenv/.run/lakeql.yaml and testenv/.run/env.")


def down(state: State) -> None:
    for server in reversed(SERVERS):
        state.stop(server)
    shutil.rmtree(state.data, ignore_errors=True)
    for path in RUN.iterdir():
        path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["up", "down", "running"])
    parser.add_argument("services", type=Path, help="the prefix that holds MinIO and Trino")
    parser.add_argument("postgres", type=Path, help="the prefix that holds PostgreSQL")
    parser.add_argument("mysql", type=Path, help="the prefix that holds MySQL")
    args = parser.parse_args()

    state = State(**json.loads(STATE.read_text())) if STATE.exists() else None
    running = state is not None and any(state.running(server) for server in SERVERS)
    if args.action == "running":
        sys.exit(0 if running else 1)
    if state and (args.action == "down" or not running):
        down(state)
        state = None
    if args.action == "up":
        up(state or new_state(), args.services, args.postgres, args.mysql)


if __name__ == "__main__":
    main()
