import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from innsight.errors import UserError
from innsight.table import source as module
from innsight.table.description import Download
from innsight.table.source import located

BODY = b"a,b\n" * 50_000


@pytest.fixture
def served(description, monkeypatch):
    """Return a description whose table is at this path of a loopback server, and the requests."""
    monkeypatch.delenv("INNSIGHT_DATA", raising=False)
    asked, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path == "/silent":
                ended.wait()
                return
            self.send_response(404 if self.path == "/absent" else 200)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write({"/cut": BODY[:999], "/other": BODY.upper()}.get(self.path, BODY))

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()

    def at(path):
        url = f"http://127.0.0.1:{server.server_port}{path}"
        source = Download(url=url, sha256=hashlib.sha256(BODY).hexdigest())
        return description.model_copy(update={"file": "x/t.csv", "download": source}), asked

    yield at
    ended.set()
    server.shutdown()
    server.server_close()


def test_downloads_once_with_progress(served, capsys):
    description, asked = served("/table")
    assert (
        located(description, None).read_bytes() == located(description, None).read_bytes() == BODY
    )
    assert asked == ["/table"]
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("path", ["/absent", "/cut", "/other", "/silent"])
def test_a_failure_leaves_no_file_and_says_where_to_put_it(served, tmp_path, monkeypatch, path):
    monkeypatch.setattr(module, "TIMEOUT", 0.5)
    with pytest.raises(UserError, match=r"put it at .*data/raw/x/t\.csv"):
        located(served(path)[0], None)
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == []


def test_innsight_data_comes_before_any_download(served, tmp_path, monkeypatch):
    description, asked = served("/table")
    (tmp_path / "mine" / "x").mkdir(parents=True)
    (tmp_path / "mine" / "x" / "t.csv").write_text("local")
    monkeypatch.setenv("INNSIGHT_DATA", str(tmp_path / "mine"))
    assert located(description, None).read_text() == "local"
    assert asked == []
