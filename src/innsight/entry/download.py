"""Fetching a public table."""

import hashlib
from pathlib import Path

from innsight.entry.staging import staging
from innsight.errors import UserError
from innsight.table.description import Download

TIMEOUT = 20  # seconds without a byte


def download(source: Download, path: Path) -> None:
    """Put the file at `path`, whole and with the stated SHA-256, or leave nothing there."""
    import requests
    from tqdm import tqdm

    remedy = f"Fetch it yourself and put it at {path}, or add data=PATH."
    was_there = path.exists()
    with staging(path.parent, "download") as aside:
        if path.exists() and not was_there:  # another run fetched it while this one waited
            return
        partial, digest = aside / path.name, hashlib.sha256()
        try:
            with requests.get(source.url, stream=True, timeout=TIMEOUT) as reply:
                reply.raise_for_status()
                encoded = "Content-Encoding" in reply.headers  # the length is then the packed one
                size = None if encoded else int(reply.headers.get("Content-Length", 0))
                bar = tqdm(desc=f"Downloading {path.name}", total=size, unit="B", unit_scale=True)
                with partial.open("wb") as file, bar:
                    for chunk in reply.iter_content(1 << 16):
                        digest.update(chunk)
                        bar.update(file.write(chunk))
        except requests.RequestException as error:
            cause = error if isinstance(error, requests.HTTPError) else type(error).__name__
            raise UserError(f"Could not download {source.url} ({cause}). {remedy}") from None
        if digest.hexdigest() != source.sha256:
            raise UserError(
                f"{source.url} gave a file with SHA-256 {digest.hexdigest()}, not "
                f"{source.sha256}, so it was discarded. {remedy}"
            )
        partial.replace(path)
