"""Queues, the process for heavy work, and clients that leave."""

import asyncio
import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

import httpx
import pytest

from kernelwalk.core import limits
from kernelwalk.web.scheduling import InProcess, InTurns
from serving import running

SHAPE = "/api/v1/shape?input=5x5&kernel=3"
PLACES = limits.QUEUED_EXPORTS.most


def gif(n):
    return f"/api/v1/figure.gif?input=5x5&kernel=2&width={300 + n}"


def workers_of(server):
    listed = subprocess.check_output(
        ["ps", "-ww", "-o", "pid=,args=", "--ppid", str(server.pid)], text=True
    )
    return [int(line.split()[0]) for line in listed.splitlines() if "spawn_main" in line]


def sent(url, request):
    connection = socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30)
    connection.sendall(request.encode())
    return connection


def asked(url, path):
    return sent(url, f"GET {path} HTTP/1.1\r\nhost: x\r\n\r\n")


def status_of(connection):
    with connection:
        return int(connection.recv(12)[9:])


def caught_up(client):
    """The server has queued or dropped all that came before, which passes through its thread."""
    for _ in range(2):
        client.get("/api/v1/solve?input=4&output=8", headers={"cache-control": "no-cache"})


@pytest.fixture
def stalled():
    """A server whose process for heavy work stands still until the test lets it go on."""
    with (
        running() as (url, server),
        httpx.Client(base_url=url, trust_env=False, timeout=20) as client,
    ):
        assert client.get(gif(999)).status_code == 200
        (worker,) = workers_of(server)
        os.kill(worker, signal.SIGSTOP)
        yield url, client, worker
        if worker in workers_of(server):
            os.kill(worker, signal.SIGCONT)


def test_a_full_queue_answers_503_while_light_requests_go_on(stalled):
    url, client, worker = stalled
    crowd = [asked(url, gif(n)) for n in range(PLACES)]
    caught_up(client)
    assert client.get(SHAPE).status_code == 200
    assert client.get("/?input=90x90&kernel=3").status_code == 200
    assert client.get(f"{gif(0)}&step=99").status_code == 422  # a refusal needs no place
    busy = client.get(gif(PLACES))
    assert (busy.status_code, busy.headers["retry-after"]) == (503, "2")
    os.kill(worker, signal.SIGCONT)
    assert {status_of(connection) for connection in crowd} == {200}


def test_equal_requests_share_one_place(stalled):
    url, client, worker = stalled
    crowd = [asked(url, gif(0)) for _ in range(2 * PLACES)]
    caught_up(client)
    os.kill(worker, signal.SIGCONT)
    assert {status_of(connection) for connection in crowd} == {200}


def test_work_that_nobody_waits_for_is_dropped(stalled):
    url, client, _ = stalled
    crowd = [asked(url, gif(n)) for n in range(PLACES)]
    caught_up(client)
    for connection in crowd:
        connection.close()
    caught_up(client)
    assert client.get(gif(PLACES)).status_code == 200


def test_a_killed_process_is_explained_and_replaced(stalled):
    url, client, worker = stalled
    with ThreadPoolExecutor(1) as thread:
        lost = thread.submit(client.get, gif(0))
        time.sleep(0.5)
        os.kill(worker, signal.SIGKILL)
        assert lost.result().json()["detail"][0]["type"] == "lost"
    assert status_of(asked(url, gif(0))) == 200


def test_work_that_overruns_is_ended_and_the_next_runs(monkeypatch):
    async def both():
        in_process = InProcess()
        with monkeypatch.context() as patch:
            patch.setattr(limits, "EXPORT_SECONDS", replace(limits.EXPORT_SECONDS, most=1))
            overrun = await in_process(partial(time.sleep, 600))
        return overrun, await in_process(partial(pow, 2, 5))

    # The plain selector loop is what several workers get on Windows.
    def on_selector_loop():
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            return runner.run(both())

    with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop
        overrun, power = thread.submit(on_selector_loop).result()
    assert (overrun.status, power) == (422, 32)
    assert b"limit of 1 seconds" in overrun.body


def test_a_crowd_leaves_the_event_loop_a_turn_between_any_two_jobs():
    async def crowd():
        in_turns, turns = InTurns(), []

        def count():
            turns.append(asyncio.get_running_loop().call_soon(count))

        async def ask():
            work = partial(len, turns)
            return work() if in_turns.take_this_turn() else await in_turns(work)

        count()
        worked_in = await asyncio.gather(*(ask() for _ in range(50)))
        return worked_in, in_turns.take_this_turn()

    with ThreadPoolExecutor(1) as thread:
        worked_in, free_again = thread.submit(asyncio.run, crowd()).result()
    assert worked_in == sorted(set(worked_in))
    assert free_again


def test_unfinished_uploads_neither_log_a_traceback_nor_hold_up_a_stop(tmp_path):
    upload = "POST /api/v1/shape HTTP/1.1\r\nhost: x\r\ncontent-length: 99\r\n\r\n{"
    with (tmp_path / "log").open("w") as log, running(stderr=log) as (url, server):
        sent(url, upload).close()
        with sent(url, upload):
            assert status_of(asked(url, SHAPE)) == 200
            server.terminate()
            server.wait(limits.UPLOAD_SECONDS.most / 2)
    assert "Traceback" not in (tmp_path / "log").read_text()
