import gzip
import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpus_assets.errors import CorpusError
from corpus_assets.ingest import path_lists, remote, shards
from corpus_assets.ingest.batch import ingest
from corpus_assets.ingest.pending import pending_batches
from corpus_assets.ingest.reading import read_records

LIST = "/crawl-data/CC-1/wet.paths.gz"
ENTRIES = [f"crawl-data/CC-1/segments/{n:03}.jsonl.gz" for n in range(150)]


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path))
        content = self.server.files.get(self.path)
        fault = self.server.faults.pop(0) if self.server.faults and self.command == "GET" else None
        if content is None or fault == "busy":
            return self.send_error(503 if fault else 404)
        if wanted := self.headers["Range"]:
            first, last = map(int, wanted.removeprefix("bytes=").split("-"))
            content = content[first : last + 1]
        self.send_response(206 if wanted else 200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[: len(content) // 2] if fault == "drop" else content)

    do_GET = do_HEAD

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url, server.requests, server.faults = f"http://127.0.0.1:{server.server_port}", [], []
    server.files = {f"/{entry}": gzip.compress(b'{"text": "%d"}\n' % n) for n, entry in enumerate(ENTRIES)}
    server.files |= {LIST: gzip.compress("\n".join(ENTRIES).encode()), "/a.jsonl": b'{"text": "a"}\n' * 10}
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(remote, "WAITS", (0, 0))
    monkeypatch.setattr(path_lists, "COMMON_CRAWL", server.url)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_is_retried(job, server, stored):
    server.faults, scratch = ["busy", "drop"], set(job.scratch.iterdir())
    batch = ingest(job, "web", "default", [f"{server.url}/a.jsonl"]).batch
    assert stored(batch, "file") == ["a.jsonl"] * 10
    assert set(job.scratch.iterdir()) == scratch


def test_a_download_that_keeps_failing_is_named_and_can_be_tried_again(job, server, stored):
    server.faults = ["drop"] * 3
    with pytest.raises(CorpusError, match=r"a\.jsonl: the download failed"):
        ingest(job, "web", "default", [f"{server.url}/a.jsonl"])
    assert len(stored(ingest(job, "web", "default", [f"{server.url}/a.jsonl"]).batch)) == 10


def test_a_missing_file_and_an_unknown_scheme_are_named(job, server):
    with pytest.raises(CorpusError, match=r"b\.jsonl: the server answered 404"):
        ingest(job, "web", "default", [f"{server.url}/b.jsonl"])
    with pytest.raises(CorpusError, match="only http"):
        ingest(job, "web", "default", [server.url.replace("http", "ftp") + "/a.jsonl"])


def test_a_server_is_asked_only_when_a_run_names_its_file(job, folder, server, stored):
    ingest(job, "web", "default", [f"{server.url}/a.jsonl"])
    server.requests.clear()
    server.files["/a.jsonl"] = b'{"text": "b"}'
    ingest(job, "web", "default")
    assert pending_batches(folder) == server.requests == []
    assert stored(ingest(job, "web", "default", [f"{server.url}/a.jsonl"]).batch) == ["b"]


def test_a_list_of_paths_is_read_up_to_max_files(job, server, stored):
    with pytest.raises(CorpusError, match=r"150 files.*--max-files"):
        ingest(job, "web", "default", [server.url + LIST])
    ingest(job, "web", "default", [server.url + LIST], {"max_files": 2})
    result = ingest(job, "web", "default", [server.url + LIST], {"max_files": 3})
    assert (stored(result.batch), result.read) == (["0", "1", "2"], (ENTRIES[2],))


def test_a_list_in_the_inbox_is_pending_without_a_request(job, folder, server, save, stored):
    save(folder.inbox / "web/may/wet.paths.gz", server.files[LIST])
    save(folder.inbox / "web/may/reader.yaml", "max_files: 2")
    assert (len(pending_batches(folder)), server.requests) == (1, [])
    assert stored(ingest(job, "web", "may").batch) == ["0", "1"]
    assert pending_batches(folder) == []


def test_a_remote_list_cannot_name_a_local_file(job, server, save):
    server.files["/a.paths"] = str(save("private.txt", "a")).encode()
    with pytest.raises(CorpusError, match="not on its own server"):
        ingest(job, "web", "default", [f"{server.url}/a.paths"])


def test_a_killed_run_does_not_fetch_finished_files_again(job, server, stored, monkeypatch):
    write = shards.write

    def write_one(path, rows):
        if rows["text"][0].as_py() == "1":
            raise KeyboardInterrupt
        write(path, rows)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shards, "write", write_one)
        ingest(job, "web", "default", [server.url + LIST], {"max_files": 2})
    assert stored(ingest(job, "web", "default", [server.url + LIST], {"max_files": 2}).batch) == ["0", "1"]
    assert server.requests.count(("GET", f"/{ENTRIES[0]}")) == 1


def test_samples_and_records_are_streamed(job, server, stored):
    file = io.BytesIO()
    pq.write_table(pa.table({"text": ["p", "q"]}), file)
    server.files["/b.parquet"] = file.getvalue()
    urls = [f"{server.url}/{name}" for name in ("a.jsonl", "b.parquet", ENTRIES[7])]
    assert stored(ingest(job, "web", "default", urls, limit=3).batch) == ["a", "p", "7"]
    assert len(list(read_records(urls))) == 13
