# SPDX-License-Identifier: GPL-2.0
"""Debian's Prometheus and node_exporter, on the host's loopback. They are unpacked and never
installed, which would start them as services."""

import contextlib
import json
import socket
import subprocess
import time
import urllib.parse
import urllib.request

from . import host

PACKAGES = ["prometheus", "prometheus-node-exporter"]
LOOPBACK = "127.0.0.1"


def program(name):
    return host.cached("prometheus", lambda tree: host.unpack_packages(PACKAGES, tree)) / (
        f"usr/bin/{name}")


def check_metrics(text):
    host.run(program("promtool"), "check", "metrics", input=text)


def free_address():
    with socket.create_server((LOOPBACK, 0)) as server:
        return f"{LOOPBACK}:{server.getsockname()[1]}"


class Fleet(contextlib.ExitStack):
    """A node_exporter for each name, which is its instance label, and a Prometheus over them."""

    def __init__(self, folder, names):
        super().__init__()
        self.folder, self.names = folder, names

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            targets = []
            for name in self.names:
                (self.folder / name).mkdir()
                address = self.start("prometheus-node-exporter", "--collector.disable-defaults",
                                     "--collector.textfile", "--web.disable-exporter-metrics",
                                     f"--collector.textfile.directory={self.folder / name}")
                targets.append({"targets": [address], "labels": {"instance": name}})
            (self.folder / "config").write_text(json.dumps({"scrape_configs": [
                {"job_name": "node", "scrape_interval": "1s", "static_configs": targets}]}))
            self.address = self.start("prometheus", f"--config.file={self.folder}/config",
                                      f"--storage.tsdb.path={self.folder}/data")
            on_failure.pop_all()
        return self

    def start(self, name, *options):
        address = free_address()
        process = self.enter_context(
            subprocess.Popen([program(name), f"--web.listen-address={address}", "--log.level=warn",
                              *options]))
        self.callback(process.kill)
        return address

    def query(self, expression):
        """The samples, as pairs of labels and value."""
        url = f"http://{self.address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        # The loopback needs no proxy, whatever the environment says.
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
            return [(sample["metric"], float(sample["value"][1]))
                    for sample in json.load(answer)["data"]["result"]]

    def serve(self, files):
        """Gives each host its file, and returns when Prometheus has scraped them all."""
        wanted = {}
        for name, text in files.items():
            (self.folder / name / "new").write_text(text)
            (self.folder / name / "new").rename(self.folder / name / "oratrace.prom")
            wanted[name] = float(text.split("\noratrace_read_timestamp_seconds ")[1].split()[0])
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                if wanted == {labels["instance"]: value for labels, value in
                              self.query("oratrace_read_timestamp_seconds")}:
                    return
            time.sleep(0.2)
        raise host.HostError("Prometheus never scraped the files")
