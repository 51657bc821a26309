"""Hydra's submitit launcher, and the jobs that it has submitted."""

import math
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from omegaconf.errors import OmegaConfBaseException

from innsight.entry import workspace
from innsight.errors import UserError

LAUNCHERS = "hydra/launcher=submitit_slurm or hydra/launcher=submitit_local"
ASK_SLURM_EVERY = 10  # seconds, to spare a shared controller


def hydra_launcher(words: list[str], folder: Path, task: Callable[[Any], None]) -> Any:
    """Return the launcher that `words` choose, with its logs in `folder`. A workspace can keep
    its cluster's settings in conf/hydra/launcher/."""
    place = QuotedString(str(folder).replace("${", r"\${"), Quote.single).with_quotes()
    fixed = [f"hydra.sweep.dir={place}", "hydra.job.name=innsight", "hydra.output_subdir=null"]
    try:
        with initialize_config_dir(str(workspace.settings_folder() / "conf"), version_base=None):
            config = compose(None, [*words, *fixed], return_hydra_config=True)
            loader = GlobalHydra.instance().config_loader()
        if "submitit" not in config.hydra.launcher._target_:
            raise UserError(f"Choose {LAUNCHERS}, or leave out every hydra key.")
        idle: Any = Callback()  # a launcher calls it before and after each job
        context = HydraContext(config_loader=loader, callbacks=idle)
        return Plugins.instance().instantiate_launcher(
            hydra_context=context, task_function=task, config=config
        )
    except (HydraException, OmegaConfBaseException) as error:
        why = str(error).partition("\n")[0].rstrip(".")
        raise UserError(
            f"{why}. Choose {LAUNCHERS}; docs/teams.md lists their hydra.launcher keys."
        ) from None


class Jobs:
    """The launcher keeps its jobs to itself, but names a folder for each."""

    def __init__(self, launcher: Any, folder: Path) -> None:
        self.on_slurm = type(launcher).__name__ == "SlurmLauncher"
        if self.on_slurm and not shutil.which("sbatch"):
            raise UserError(
                "sbatch is not on PATH. Run this on the cluster's login node, or try it here with "
                "hydra/launcher=submitit_local."
            )
        self.folder, self.asked = folder, -math.inf

    def ids(self) -> list[str]:
        return [file.parent.name for file in self.folder.glob(".submitit/*/*_submitted.pkl")]

    def _arrays(self) -> list[str]:
        return sorted({job.partition("_")[0] for job in self.ids()})

    def _processes(self) -> list[Any]:
        """Return the local jobs. A job's id is its process's."""
        ids = self.ids()
        return [child for child in psutil.Process().children() if str(child.pid) in ids]

    def alive(self) -> bool:
        """Return False once no job is waiting or running."""
        if not self.on_slurm:
            with suppress(psutil.NoSuchProcess):
                return any(job.status() != psutil.STATUS_ZOMBIE for job in self._processes())
            return True
        if time.monotonic() < self.asked + ASK_SLURM_EVERY:
            return True
        self.asked = time.monotonic()
        asked = ["squeue", "--noheader", "--format=%i", f"--jobs={','.join(self._arrays())}"]
        queue = subprocess.run(asked, capture_output=True, text=True)
        # Slurm forgets a job some minutes after its end. Any other failure says nothing of it.
        return "Invalid job id" not in queue.stderr if queue.returncode else bool(queue.stdout)

    def cancel(self) -> None:
        if not self.on_slurm:
            for job in self._processes():
                with suppress(psutil.NoSuchProcess):
                    for process in (*job.children(recursive=True), job):
                        process.kill()
        elif self._arrays():
            subprocess.run(["scancel", *self._arrays()], capture_output=True)
