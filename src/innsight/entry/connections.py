"""A workspace's databases, kept where `dvc import-db` keeps them: in DVC's configuration."""

from pathlib import Path

from dvc.config import Config, ConfigError
from dvc.repo import Repo
from sqlalchemy import URL

from innsight.base import workspace
from innsight.errors import UserError
from innsight.table.database import parsed_address, public


def _folder() -> str:
    return str(Repo.find_dvc_dir(workspace.root()))


def remember(name: str, url: URL) -> None:
    """Store an address: whole where git does not look, and less its secrets where it does."""
    config, shown = Config(_folder()), public(url)
    with config.edit("repo") as values:
        values["db"][name] = {"url": shown}
    if (whole := url.render_as_string(hide_password=False)) != shown:
        Path(config.files["local"]).touch(0o600)
        with config.edit("local") as values:
            values["db"][name] = {"url": whole}


def address_of(name: str) -> URL:
    """Return the address of this name, with any `username` and `password` that are set apart."""
    try:
        values = Config(_folder()).get("db", {}).get(name, {})
    except ConfigError:  # its message may quote a password
        raise UserError("DVC's configuration cannot be read. See `dvc config --list`.") from None
    if "url" not in values:
        raise UserError(
            f'There is no connection "{name}". Add it: `dvc config --local db.{name}.url ADDRESS`.'
        )
    url = parsed_address(values["url"])
    return url.set(username=values.get("username"), password=values.get("password"))
