"""Building and hosting the whole app as a static site, for the tests and the benchmark."""

import re
import subprocess
import sys
from contextlib import contextmanager
from tempfile import TemporaryFile

from serving import free_port

SUB_PATH = "a%20course/kw/"
_ASK = """async (requests) => {
  const [[home, engine]] = Object.entries(kernelwalkEngines);
  const build = new URL(document.querySelector("script[src*='site.js']").src).search;
  const answers = [];
  for (const [route, fields] of requests) {
    const start = performance.now();
    const response = await engine(home + route + build, { body: JSON.stringify(fields) });
    answers.push([response.status, await response.text(), (performance.now() - start) / 1000]);
  }
  return answers;
}"""


def site_in(root):
    return root / "a course" / "kw"


def build(root, *options, **popen):
    command = [sys.executable, "-m", "kernelwalk", "site", site_in(root), "--app", *options]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **popen)


def ask_engine(page, requests):
    """The status, text and seconds of the worker's answer to each route and fields."""
    return page.evaluate(_ASK, requests)


class Host:
    def __init__(self, process, port, log):
        self._process, self._log = process, log
        self.home = f"http://127.0.0.1:{port}/{SUB_PATH}"

    def requests(self):
        """Each path within the site, and its status, since the last call."""
        self._log.seek(0)
        lines = self._log.read().decode()
        self._log.truncate(0)
        found = re.findall(r'"GET /(\S*?)(?:\?\S*)? HTTP/1.1" (\d+)', lines)
        return [(path.removeprefix(SUB_PATH), int(status)) for path, status in found]

    def downloads(self):
        return [path for path, status in self.requests() if status == 200]

    def stop(self):
        self._process.terminate()
        self._process.wait()


@contextmanager
def static_host(root):
    """`python -m http.server`, which compresses nothing and sends no special header."""
    port = free_port()
    command = [sys.executable, "-u", "-m", "http.server", str(port), "--bind", "127.0.0.1"]
    with (
        TemporaryFile("a+b", buffering=0) as log,
        subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        host = Host(process, port, log)
        try:
            process.stdout.readline()  # it says that it is serving
            yield host
        finally:
            host.stop()
