import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from generated import write_study
from running import snakemake
from sacrebleu.dataset import DATASETS
from sacrebleu.dataset.fake_sgml import FakeSGMLDataset

from longtail.corpus import downloading
from longtail.corpus.parts import Remote, SacrebleuSet
from longtail.corpus.readers import Reader
from longtail.errors import LongtailError

CONTENT = b"One\tEins\nTwo\tZwei\n"
CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"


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


WHOLE, BUSY = (200, CONTENT, len(CONTENT)), (503, b"", 0)
CUT, OTHER = (200, CONTENT[:9], len(CONTENT)), (200, CONTENT[:9], 9)


def test_failures_are_retried(serve, tmp_path):
    downloading.download(
        Remote(url=serve(BUSY, CUT, OTHER, WHOLE), checksum=CHECKSUM), tmp_path / "a"
    )
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [CONTENT]


@pytest.mark.parametrize(("reply", "checksum"), [(CUT, None), (OTHER, CHECKSUM), (BUSY, None)])
def test_a_partial_download_never_counts(serve, tmp_path, reply, checksum):
    with pytest.raises(LongtailError, match=r"(?s)could not download http.*'local_copies'"):
        downloading.download(Remote(url=serve(*[reply] * 4), checksum=checksum), tmp_path / "a")
    assert not list(tmp_path.iterdir())


def test_a_local_copy_is_checked_and_used(serve, tmp_path):
    remote, destination = Remote(url=serve(), checksum=CHECKSUM), tmp_path / "cache/a.tsv"
    (tmp_path / "a.tsv").write_bytes(CONTENT[:9])
    with pytest.raises(LongtailError, match="has the checksum"):
        downloading.download(remote, destination, tmp_path)
    (tmp_path / "a.tsv").write_bytes(CONTENT)
    downloading.download(remote, destination, tmp_path)
    assert destination.read_bytes() == CONTENT


def test_studies_share_a_download(serve, tmp_path):
    test = {"toy": {"test": {"web": {"tsv": {"url": serve(WHOLE), "checksum": CHECKSUM}}}}}
    for name in ("first", "second"):
        folder = f"results/{name}/corpora/toy/raw"
        result = snakemake(write_study(tmp_path, name=name, corpora=test), folder)
        assert result.returncode == 0, result.stderr
        assert (tmp_path / folder / "web.target.txt").read_text() == "Eins\nZwei\n"


@pytest.mark.parametrize("folder", ["test", "../test"])
def test_a_sacrebleu_set_is_read_by_name(serve, tmp_path, monkeypatch, folder):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for code, word in (("en", "One"), ("de", "Eins")):
            (tmp_path / code).write_text(f'<doc docid="a">\n<seg id="1">{word}</seg>\n</doc>\n')
            archive.add(tmp_path / code, f"{folder}/{code}.sgm")
    url = serve((200, packed.getvalue(), len(packed.getvalue()))).replace(".tsv", ".tgz")
    pairs = {"en-de": ["test/en.sgm", "test/de.sgm"]}
    monkeypatch.setitem(DATASETS, "mock", FakeSGMLDataset("mock", data=[url], langpairs=pairs))
    part, reader = SacrebleuSet(sacrebleu="mock"), Reader(("en", "de"), tmp_path)
    [remote] = part.downloads(reader.languages)
    downloading.download(remote, tmp_path / remote.cached)
    if folder == "test":
        assert list(reader.rows(part)) == [("One", "Eins")]
    else:
        with pytest.raises(LongtailError, match="outside the destination"):
            list(reader.rows(part))
