"""Open MLflow's pages for this workspace's store, on loopback only."""

import os
import socket
import sys
from argparse import ArgumentParser, Namespace

from innsight.entry.tracking.store import (
    SERVERS,
    follow_move,
    latest_experiment,
    local_file,
    shown,
    tracking_uri,
)
from innsight.entry.tracking.views import runs_page
from innsight.errors import UserError

UNUSED = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=5000, help="default: %(default)s")


def run(args: Namespace) -> None:
    uri = tracking_uri()
    if uri.startswith(SERVERS):
        print(f"Runs go to the server in MLFLOW_TRACKING_URI. Open {shown(uri)} in a browser.")
        return
    page = ""
    if path := local_file(uri):
        if not path.exists():
            raise UserError(
                f"{path} does not exist. `innsight run` or `dvc repro` makes it, and "
                "`innsight publish` rebuilds it."
            )
        follow_move(path)
        page = runs_page(found) if (found := latest_experiment(path)) else ""
    try:
        socket.create_server(("127.0.0.1", args.port)).close()
    except (OSError, OverflowError):
        raise UserError(f"Port {args.port} is not free. Choose another with --port.") from None
    print(f"MLflow is starting. Ctrl-C stops it.\nhttp://127.0.0.1:{args.port}{page}", flush=True)
    serve = ["server", "--host", "127.0.0.1", "--port", str(args.port), "--workers", "1"]
    os.execve(
        sys.executable,
        [
            sys.executable,
            "-m",
            "mlflow",
            *serve,
            "--no-serve-artifacts",
            "--uvicorn-opts=--no-access-log",
        ],
        os.environ | UNUSED | {"MLFLOW_BACKEND_STORE_URI": uri},
    )
