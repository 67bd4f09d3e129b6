import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch
from generated import ARCHITECTURES
from hypothesis import settings
from running import watch_trainings
from small_study import copy_study

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# The tests' tensors are tiny, and the tests themselves run in parallel.
torch.set_num_threads(1)


@pytest.fixture(params=ARCHITECTURES)
def architecture(request):
    return ARCHITECTURES[request.param]


@pytest.fixture
def public_data():
    if not (folder := os.environ.get("LONGTAIL_TEST_DATA")):
        pytest.skip("LONGTAIL_TEST_DATA is unset")
    return Path(folder)


@pytest.fixture
def trainings(monkeypatch):
    """The fingerprint and first update of each training that this process makes updates for."""
    return watch_trainings(monkeypatch)


@pytest.fixture
def study(original, tmp_path, monkeypatch):
    """A copy to edit, in the current folder, of the study that the fixture `original` has run."""
    copy = copy_study(original, tmp_path / "étude")
    monkeypatch.chdir(copy.parent)
    return copy


@pytest.fixture
def serve(monkeypatch):
    """Gives the address of a loopback server that sends each (status, body, length) in turn."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = replies.pop(0) if replies else (404, b"", 0)
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield lambda *given: replies.extend(given) or f"http://127.0.0.1:{server.server_port}/a.tsv"
        server.shutdown()
