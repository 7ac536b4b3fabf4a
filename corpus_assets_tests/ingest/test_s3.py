"""s3:// URLs, against as much of S3 as reading needs, served on loopback."""

import gzip
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from corpus_assets.errors import CorpusError
from corpus_assets.ingest import remote
from corpus_assets.ingest.batch import ingest

s3fs = pytest.importorskip("s3fs")


class Bucket(BaseHTTPRequestHandler):
    def do_GET(self):
        url, files = urlsplit(self.path), self.server.files
        key = unquote(url.path).removeprefix("/bucket").lstrip("/")
        if not key:
            prefix = parse_qs(url.query).get("prefix", [""])[0]
            entries = (
                f"<Contents><Key>{key}</Key><Size>{len(data)}</Size><ETag>{zlib.crc32(data)}</ETag></Contents>"
                for key, data in files.items()
                if key.startswith(prefix)
            )
            return self.answer(200, f"<ListBucketResult>{''.join(entries)}</ListBucketResult>".encode())
        self.answer(200 if key in files else 404, files.get(key, b""))

    do_HEAD = do_GET

    def answer(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", str(zlib.crc32(content)))
        self.end_headers()
        self.wfile.write(content * (self.command == "GET"))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Bucket)
    server.files = {"web/a.jsonl": b'{"text": "a"}', "web/b/c.jsonl.gz": gzip.compress(b'{"text": "c"}')}
    server.files["web/_SUCCESS"] = b""
    endpoint = f"http://127.0.0.1:{server.server_port}"
    environment = {"AWS_ENDPOINT_URL_S3": endpoint, "AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "127.0.0.1"}
    environment |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "made-up")
    environment |= dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), str(tmp_path / "none"))
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setattr(remote, "WAITS", ())
    s3fs.S3FileSystem.clear_instance_cache()
    assert remote._file_system("s3://bucket").s3.meta.endpoint_url == endpoint  # before any request
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server.files
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("web", ["a.jsonl", "b/c.jsonl.gz"]),
        ("web/", ["a.jsonl", "b/c.jsonl.gz"]),
        ("web/*.jsonl", ["a.jsonl"]),
        ("web/b/c.jsonl.gz", ["c.jsonl.gz"]),
    ],
)
def test_a_prefix_a_glob_or_a_key_is_read(job, bucket, stored, path, names):
    assert stored(ingest(job, "web", "default", [f"s3://bucket/{path}"]).batch, "file") == names


def test_only_a_changed_object_is_read_again(job, bucket, stored):
    ingest(job, "web", "default", ["s3://bucket/web"])
    bucket["web/a.jsonl"] = b'{"text": "b"}'
    result = ingest(job, "web", "default", ["s3://bucket/web"])
    assert (stored(result.batch), result.read) == (["b", "c"], ("a.jsonl",))


def test_a_missing_key_is_named(job, bucket):
    with pytest.raises(CorpusError, match="s3://bucket/wbe has no file"):
        ingest(job, "web", "default", ["s3://bucket/wbe"])
