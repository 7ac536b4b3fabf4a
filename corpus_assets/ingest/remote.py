"""Files behind http://, https:// and s3:// URLs, through fsspec, with retries."""

import errno
import glob
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.names import format_of
from corpus_assets.ingest.records import Damaged

Result = TypeVar("Result")
# Seconds before each further try. Common Crawl answers 503 when it is busy.
WAITS: tuple[float, ...] = (0.5, 1, 2, 4, 8)


def list_files(url: str) -> dict[str, tuple[str, int | None]]:
    """The stamp and size of the file at a URL or, on S3, of each file under a prefix or matching a glob."""
    system = _file_system(url)
    if not url.startswith("s3://"):
        return {url: _describe(_retrying(lambda: system.info(url)))}
    system.invalidate_cache()
    found = _retrying(lambda: (system.glob if glob.has_magic(url) else system.find)(url, detail=True))
    return {f"s3://{key}": _describe(info) for key, info in found.items() if info["type"] == "file"}


def download(url: str, path: Path) -> None:
    system = _file_system(url)
    _retrying(lambda: system.get_file(url, str(path)))


@contextmanager
def open_url(url: str, name: str) -> Iterator[Any]:
    """A stream, for reading the start of a file. Parquet keeps its index at the end, and so needs ranges."""
    from aiohttp import ClientError

    system = _file_system(url)
    streamed = not url.startswith("s3://") and format_of(name) != "parquet"
    try:
        with _retrying(lambda: system.open(url, "rb", block_size=0 if streamed else 4 * 2**20)) as file:
            yield file
    except ClientError as error:
        raise Damaged(_explain(error, getattr(error, "status", None))) from error


def _describe(info: dict[str, Any]) -> tuple[str, int | None]:
    marks = (info.get(key) for key in ("size", "ETag", "Last-Modified", "Content-MD5"))
    return ":".join(str(mark) for mark in marks if mark), info.get("size")


def _file_system(url: str) -> Any:
    import fsspec

    scheme = url.partition("://")[0]
    if scheme in ("http", "https"):
        from aiohttp import ClientTimeout

        # aiohttp would otherwise give up on any download after five minutes.
        client = {"timeout": ClientTimeout(total=None, sock_connect=30, sock_read=120), "trust_env": True}
        return fsspec.filesystem("http", client_kwargs=client)
    if scheme != "s3":
        raise CorpusError(f"Cannot read {url}: only http://, https:// and s3:// URLs are supported.")
    # Without credentials, botocore would ask a cloud metadata address for some.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    try:
        import botocore.session

        return fsspec.filesystem("s3", anon=botocore.session.get_session().get_credentials() is None)
    except ImportError as error:
        raise CorpusError('s3:// URLs need the s3 extra: pip install ".[s3]"') from error


def _retrying(request: Callable[[], Result]) -> Result:
    waits = iter(WAITS)
    while True:
        try:
            return request()
        except Exception as error:  # aiohttp's and botocore's errors have no narrower base in common
            # fsspec reports any failed request for a file's size as a missing file.
            cause = error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error
            if getattr(cause, "errno", None) == errno.ENOSPC:
                raise
            status = getattr(cause, "status", None)
            refused = status in (400, 401, 403, 404, 410) or isinstance(cause, FileNotFoundError | PermissionError)
            if refused or (wait := next(waits, None)) is None:
                raise Damaged(_explain(cause, status)) from error
            time.sleep(wait)


def _explain(error: BaseException, status: int | None) -> str:
    if isinstance(error, FileNotFoundError):
        return "the server has no such file"
    return f"the server answered {status}" if status else f"the download failed ({error or type(error).__name__})"
