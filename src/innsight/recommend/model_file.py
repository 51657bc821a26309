"""A recommender's file: a zip of JSON, arrays and LightGBM's text. Importing this takes no pandas.

Its header says what it was made from, and is read without building the model.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from io import BytesIO
from typing import Any, Generic, Self, TypeVar
from zipfile import BadZipFile, ZipFile, ZipInfo

from innsight.base.results import Provenance, Value, plain, require_format
from innsight.errors import UserError

FORMAT = 1
HEADER, STATE = "recommender.json", "state.json"
T = TypeVar("T")


class Header(Value):
    provenance: Provenance
    made_from: dict[str, Any]  # the settings that decide its answers, by their dotted keys
    inputs: list[str]  # the columns of a search


def is_recommender(archive: bytes) -> bool:
    with suppress(BadZipFile, ValueError, NotImplementedError), ZipFile(BytesIO(archive)) as files:
        return HEADER in files.namelist()
    return HEADER.encode() in archive[:64]  # a zip that is cut short still names its first file


class Saved(Generic[T]):
    """A fitted part of the recommender. Equal ones give equal bytes, and loading runs no code."""

    source = "the recommender"
    _archive: bytes | None = None

    def __init__(self, fitted: T, header: Header) -> None:
        self.fitted, self.header = fitted, header

    @classmethod
    def from_bytes(cls, archive: bytes, source: str) -> Self:
        """Return what `archive` holds. One that is newer or damaged is refused as `source`."""
        saved = cls.__new__(cls)
        saved._archive, saved.source = archive, source
        with saved._opened() as files:
            header = json.loads(files.read(HEADER))
            require_format(header["format"], FORMAT, source)
            saved.header = Header.model_validate(header)
        return saved

    @contextmanager
    def _opened(self) -> Iterator[ZipFile]:
        try:
            with ZipFile(BytesIO(self._archive or b"")) as files:
                yield files
        except (UserError, ImportError, MemoryError):
            raise
        except Exception as error:  # each library has its own kinds for bytes that it cannot read
            cause = str(error).partition("\n")[0]
            raise UserError(
                f"{self.source} is damaged, or is no recommender ({cause}). Delete it, and run "
                "`innsight recommend` again."
            ) from None

    @cached_property
    def fitted(self) -> T:
        from innsight.recommend.state import decoded

        with self._opened() as files:
            fitted: T = decoded(json.loads(files.read(STATE)), files.read)
        return fitted

    def __bytes__(self) -> bytes:
        if self._archive is not None:
            return self._archive
        from innsight.recommend.state import encoded

        with ZipFile(stream := BytesIO(), "w") as files:

            def write(name: str, content: bytes) -> None:
                if name not in files.namelist():
                    files.writestr(ZipInfo(name), content)  # which dates it 1980

            write(HEADER, json.dumps({"format": FORMAT, **plain(self.header)}, indent=2).encode())
            write(STATE, json.dumps(encoded(self.fitted, write)).encode())
        return stream.getvalue()
