"""A hash of the code that a step runs, so that DVC reruns just the steps that an edit reaches."""

import hashlib
from collections.abc import Iterable
from functools import cache

import grimp

from innsight.entry.workspace import PACKAGE


def code_digests(modules: Iterable[str]) -> dict[str, str]:
    """Return for each module a hash of it and of all that it imports from this package.

    A file named like a module, such as its template, counts as part of it.
    """
    graph = grimp.build_graph("innsight", exclude_type_checking_imports=True, cache_dir=None)
    digests = {}
    for module in modules:
        reached = sorted({module, *graph.find_upstream_modules(module)})
        digests[module] = hashlib.sha256(b"".join(map(_digest, reached))).hexdigest()[:16]
    return digests


@cache
def _digest(module: str) -> bytes:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    files = [path / "__init__.py"] if path.is_dir() else sorted(path.parent.glob(f"{path.name}.*"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()
