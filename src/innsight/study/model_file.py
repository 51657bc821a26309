"""Models as skops archives, which hold data and no code."""

import hashlib
import json
import re
from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from innsight.base.results import Provenance, plain, require_format
from innsight.errors import UserError
from innsight.study.targets import targets_in
from innsight.study.trust import PLAIN, VARIABLE, unnamed

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from innsight.study.recipe import CancellationClassifier

FORMAT = 1
SCHEMA = "schema.json"


class SavedModel:
    """A fitted model and its provenance. It is packed, or unpacked, only when that is needed."""

    trust: Sequence[str] = ()  # packages that it may hold, beyond those that the settings name

    def __init__(
        self,
        pipeline: "Pipeline",
        provenance: Provenance,
        profile: dict[str, Any] | None = None,
        recipe: dict[str, Any] | None = None,
    ) -> None:
        # The profile is one string: skops is slow on thousands of small values.
        about = plain(provenance) | ({} if profile is None else {"profile": json.dumps(profile)})
        self._contents = {"format": FORMAT, "about": about, "pipeline": pipeline}
        if recipe:
            self._contents["recipe"] = json.dumps(recipe)
        self.source = "The model"

    @classmethod
    def from_bytes(cls, archive: bytes, source: str) -> Self:
        """Return the model in `archive`. If that is damaged, using it names `source`."""
        model = cls.__new__(cls)
        model._archive, model.source = archive, source
        return model

    @cached_property
    def _archive(self) -> bytes:
        import skops.io

        return _repeatable(skops.io.dumps(self._contents))

    @cached_property
    def _contents(self) -> dict[str, Any]:
        import skops.io

        try:
            with ZipFile(BytesIO(self._archive)) as files:  # a newer model may hold newer types
                written = json.loads(files.read(SCHEMA))["content"]["format"]["content"]
            require_format(json.loads(written), FORMAT, self.source)
            types = skops.io.get_untrusted_types(data=self._archive)
            self._require_named(types)
            contents = skops.io.loads(self._archive, trusted=types)
            # Fitting it anew would call these.
            self._require_named([n for n in _targets(contents["pipeline"]) if n not in PLAIN])
            return {**contents, "about": contents["about"], "pipeline": contents["pipeline"]}
        except UserError:
            raise
        except Exception as error:  # a damaged archive fails in whichever library meets the damage
            raise UserError(
                f"{self.source} is damaged, or is no innsight model ({error}). Train it again."
            ) from None

    def _require_named(self, names: list[str]) -> None:
        if foreign := unnamed(names, self.trust):
            raise UserError(
                f"{self.source} is no innsight model that may be opened here: it holds "
                f"{', '.join(foreign)}, which no setting names. "
                "If you trust it, name its class as `_target_` in a file of "
                f"conf/model/, or set {VARIABLE}={','.join(foreign)}."
            )

    def __bytes__(self) -> bytes:
        return self._archive

    @property
    def digest(self) -> str:
        return hashlib.sha256(self._archive).hexdigest()

    @property
    def pipeline(self) -> "Pipeline":
        return self._contents["pipeline"]

    @property
    def provenance(self) -> Provenance:
        return Provenance.model_validate(self._contents["about"])

    @property
    def profile(self) -> dict[str, Any] | None:
        """Return the profile of the training rows, which only a model for use carries."""
        return json.loads(self._contents["about"].get("profile", "null"))  # type: ignore[no-any-return]

    @property
    def recipe(self) -> dict[str, Any]:
        """Return how it was weighted, deduped and calibrated, where that was not the default."""
        return dict(json.loads(self._contents.get("recipe", "{}")))

    def estimator(self) -> "CancellationClassifier":
        """Return a copy of the model, as a scikit-learn estimator that can be fitted anew."""
        from innsight.study.recipe import CancellationClassifier

        return CancellationClassifier.from_pipeline(deepcopy(self.pipeline), **self.recipe)


def _targets(pipeline: Any) -> list[str]:
    model = getattr(pipeline, "named_steps", {}).get("model")
    return list(targets_in(getattr(model, "parameters", None)))


def packages_in(archive: Path) -> set[str]:
    """Return the packages whose types a saved model holds, without loading it."""
    with ZipFile(archive) as files:
        return set(re.findall(r'"__module__": "(\w+)', files.read(SCHEMA).decode()))


def _repeatable(archive: bytes) -> bytes:
    """Return the archive packed, with counts for its memory addresses and no time of writing.

    Equal models are then equal files, so training again leaves dvc.lock as it was.
    """
    numbers: dict[str, int] = {}
    names = {SCHEMA: SCHEMA}

    def renamed(match: re.Match[str]) -> str:
        if match[1]:
            return f'"__id__": {numbers.setdefault(match[1], len(numbers) + 1)}'
        return f'"file": "{names.setdefault(match[2] + match[3], f"{len(names)}{match[3]}")}"'

    packed = BytesIO()
    with ZipFile(BytesIO(archive)) as old, ZipFile(packed, "w") as new:
        pattern = r'"__id__": (\d+)|"file": "([\w-]+)(\.\w+)"'
        schema = re.sub(pattern, renamed, old.read(SCHEMA).decode()).encode()
        for was, name in names.items():
            content = schema if name == SCHEMA else old.read(was)
            new.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()
