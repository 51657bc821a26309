"""The user's own feature functions: their names, their code, and which of them may run.

A function goes by `name@digest`, so that settings change when its code does. A stored file can only
name one: it runs if this process was given it, or if the workspace's configuration names it too.
Importing this module does not import pandas.
"""

import ast
import hashlib
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from importlib import import_module, invalidate_caches
from importlib.util import cache_from_source, resolve_name
from io import BytesIO
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import Any

from innsight.base import workspace
from innsight.base.settings import flattened, read_yaml
from innsight.errors import UserError
from innsight.study.added.data_files import no_data_files

Function = Callable[[Any], Any]
MISSING = "missing"  # the digest of a module that is not there
CACHED: Any = type(lru_cache(len))
_functions: dict[str, Function] = {}  # that were passed or imported, by `name@digest`
_passed: list[str] = []  # in this process, the latest last
_homes: dict[str, Path] = {}  # the workspace of each function that settings have named


class Passed(str):
    """The `name@digest` of a function from a notebook. Pickled, it takes the function along."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (str(self), pickled(_functions[self]))


def _received(word: str, code: bytes) -> Passed:
    import cloudpickle

    if word not in _functions:
        _functions[word] = cloudpickle.loads(code)
    return Passed(word)


def name_of(word: str) -> str:
    return word.partition("@")[0]


def _digest(files: Mapping[str, bytes]) -> str:
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:12]


def _file(module: str, folder: Path) -> Path | None:
    base = folder.joinpath(*module.split("."))
    return next((f for f in (base / "__init__.py", Path(f"{base}.py")) if f.is_file()), None)


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Yield whatever may be a module among the imports, those inside functions too."""
    try:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)
    except (SyntaxError, ImportError, ValueError):
        return  # importing the module says what is wrong with it


def sources(name: str, folder: Path) -> dict[str, bytes]:
    """Return, by path, the module of `module.function` and all that it imports from `folder`."""
    files: dict[str, bytes] = {}
    waiting = [name.rpartition(".")[0]]
    while waiting:
        parts = waiting.pop().split(".")
        for depth in range(1, len(parts) + 1):
            file = _file(".".join(parts[:depth]), folder)
            if file and (path := file.relative_to(folder)).as_posix() not in files:
                files[path.as_posix()] = source = file.read_bytes()
                waiting += _imports(source, ".".join(path.parent.parts))
    return files


def pinned(word: str) -> str:
    """Return a configured `module.function` with the digest of its code today. It may now run."""
    name, root = name_of(word), workspace.root()
    if not all(part.isidentifier() for part in name.split(".")) or word.isidentifier():
        raise UserError(
            f'features.own: "{word}" is not a function\'s name. Write module.function, as in '
            "features.own=[ideas.agent_rate] for agent_rate in the workspace's ideas.py."
        )
    if "." not in name:
        return word
    if not _file(name.rpartition(".")[0], root):
        return word if word in _homes else f"{name}@{MISSING}"
    _homes[word := f"{name}@{_digest(sources(name, root))}"] = root
    return word


def require_present(word: str) -> None:
    """Refuse a pinned function that has no code, without running any."""
    name = name_of(word)
    if word.endswith(f"@{MISSING}"):
        file = name.rpartition(".")[0].replace(".", "/") + ".py"
        queued = (workspace.main_root() / file).is_file()
        remedy = f"A queued experiment has only what git knows: `git add {file}`." * queued
        raise UserError(
            f"features.own: {name} needs {file} in {workspace.root()}. "
            + (remedy or "Write the function there, or import it there from a package.")
        )
    if "." not in name and word not in _functions:
        raise UserError(
            f"features.own: {name} was passed in another Python session. Pass it again, or move it "
            "to a module of the workspace and name it as module.function."
        )


def failure(name: str, error: BaseException) -> UserError:
    """Return the error in words, with the last line of the user's own that it passed."""
    libraries = (sys.prefix, sys.base_prefix, str(workspace.PACKAGE), "<frozen")
    frames = [
        frame
        for frame in extract_tb(error.__traceback__)
        if not frame.filename.startswith(libraries) and not frame.filename.endswith(("pyx", "pxi"))
    ]
    place = f" in line {frames[-1].lineno} of {Path(frames[-1].filename).name}" if frames else ""
    return UserError(f"The feature {name} failed{place}: {type(error).__name__}: {error}")


def _imported(name: str, folder: Path) -> Function:
    """Import the function as its files are now, whatever Python has cached of them."""
    module, _, attribute = name.rpartition(".")
    files = [Path(file) for file in sources(name, folder)]
    tops = {file.parts[0].removesuffix(".py") for file in files}
    earlier = {n: sys.modules.pop(n) for n in list(sys.modules) if n.split(".")[0] in tops}
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    invalidate_caches()
    for file in files:  # bytecode misses an edit of equal length within the same second
        with suppress(OSError):
            Path(cache_from_source(str(folder / file))).unlink()
    with no_data_files(name):
        try:
            function: Function | None = getattr(import_module(module), attribute, None)
        except Exception as error:
            raise failure(name, error) from error
        finally:
            sys.modules.update(earlier)
    if not callable(function):
        raise UserError(f"features.own: the module {module} has no function {attribute}.")
    return function


def function_of(word: str) -> Function:
    """Return the function that the settings name."""
    if word not in _functions:
        require_present(word)
        name, home = name_of(word), _homes.get(word, workspace.root())
        if word != f"{name}@{_digest(sources(name, home))}":
            raise UserError(f"{name} has been edited since the study began. Make it anew.")
        _functions[word] = _imported(name, home)
    return _functions[word]


def _is_configured(name: str) -> bool:
    """Return whether this workspace's settings, or its last command, name the function."""
    root = workspace.root()
    files = [root / "params.yaml", root / "data/command.json", *root.glob("conf/**/*.yaml")]
    is_typed = any((name_of(word), home) == (name, root) for word, home in _homes.items())
    return is_typed or any(
        key.endswith("features.own") and name in re.findall(r"[\w.]+", str(value))
        for file in filter(Path.is_file, files)
        if name.encode() in file.read_bytes()
        for key, value in flattened(read_yaml(file))
    )


def stored(word: str) -> tuple[Function, bool]:
    """Return the function that a stored model names, and whether its code is as it was then."""
    name = name_of(word)
    if word in _functions:
        return _functions[word], True
    if "." in name and _is_configured(name):
        today = pinned(name)
        return function_of(today), today == word
    short = name.rpartition(".")[2]
    if same := [known for known in _passed if name_of(known).rpartition(".")[2] == short]:
        return function_of(pinned(same[-1])), False
    remedy = "Use it in a workspace whose features.own names that function, or pass" * ("." in name)
    raise UserError(
        f"The model needs the feature function {name}, and innsight runs no code that a stored "
        f"file alone names. {remedy or 'Pass'} it in Python: innsight.load(MODEL, own=[FUNCTION])."
    )


def _cached(function: Function, parameters: dict[str, Any]) -> Function:
    cached: Function = lru_cache(**parameters)(function)
    return cached


def pickled(function: Function, see: Callable[[Any], None] = lambda value: None) -> bytes:
    """Return the function with all of the user's that it refers to. `see` is shown each value."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            see(value)
            if isinstance(value, CACHED) and value.__module__ in {*users, "__main__"}:
                return _cached, (value.__wrapped__, value.cache_parameters())  # not by its name
            return super().reducer_override(value)

    home, root = getattr(function, "__module__", None), str(workspace.root())
    modules = {n: vars(m) for n, m in list(sys.modules.items()) if type(m) is ModuleType}
    files = {n: module.get("__file__") for n, module in modules.items() if module["__name__"] == n}
    libraries = (sys.prefix, sys.base_prefix, str(workspace.PACKAGE))
    users = {
        name
        for name, file in files.items()
        if file and (name == home or file.startswith(root)) and not file.startswith(libraries)
    } - cloudpickle.list_registry_pickle_by_value()
    try:
        for name in users:
            cloudpickle.register_pickle_by_value(sys.modules[name])
        Pickler(stream := BytesIO()).dump(function)
        return stream.getvalue()
    finally:
        for name in users:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


def copy_of(function: Function) -> Function:
    """Return the function with its own copy of every variable. It raises if there can be none."""
    import cloudpickle

    copy: Function = cloudpickle.loads(pickled(function))
    return copy


def word_for(function: Any) -> Any:
    """Return a callable as a setting: by its name if it is the workspace's. All else stays."""
    if not callable(function):
        return function
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    name = name if name.isidentifier() else "lambda"
    module = sys.modules.get(getattr(function, "__module__", ""))
    if module and getattr(module, name, None) is function:
        file = _file(module.__name__, workspace.root())
        if file and str(file) == getattr(module, "__file__", None):
            _passed.append(pinned(f"{module.__name__}.{name}"))
            return _passed[-1]
    try:
        word = Passed(f"{name}@{_digest({'': pickled(function)})}")
    except Exception as error:  # each kind of value fails in its own way
        raise UserError(
            f"The feature {name} cannot be kept with its model ({error}). Open files and "
            "connections inside the function, or move it to a module of the workspace."
        ) from None
    _passed.append(word)
    _functions[word] = function
    return word


def with_words(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return flat settings with each callable of `features.own` replaced by its word."""

    def words(value: Any) -> Any:
        return list(map(words, value)) if isinstance(value, list | tuple) else word_for(value)

    return {key: words(v) if key == "features.own" else v for key, v in settings.items()}


def frozen(word: str) -> tuple[str, dict[str, bytes]]:
    """Return the word and files of a function as it is now, which no later edit of a notebook
    changes."""
    name = name_of(word)
    if "." in name:
        return word, sources(name, _homes.get(word, workspace.root()))
    code = pickled(_functions[word])
    now = _received(f"{name}@{_digest({'': code})}-kept", code)
    return str(now), {f"{now}.pickle": code}


def adopt(word: str, folder: Path) -> None:
    """Load a function from the code of an MLflow model, which MLflow runs as a program anyway."""
    if "." not in name_of(word):
        _received(word, (folder / f"{word}.pickle").read_bytes())
    elif word not in _functions:
        _functions[word] = _imported(name_of(word), folder)
