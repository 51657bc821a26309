"""Open MLflow's pages for this workspace's store, on loopback only."""

import os
import socket
import sys
from argparse import ArgumentParser, Namespace

from innsight.entry.tracking.store import SERVERS, follow_move, local_file, shown, tracking_uri
from innsight.errors import UserError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=5000, help="default: %(default)s")


def run(args: Namespace) -> None:
    uri = tracking_uri()
    if uri.startswith(SERVERS):
        print(f"Runs go to the server in MLFLOW_TRACKING_URI. Open {shown(uri)} in a browser.")
        return
    if path := local_file(uri):
        if not path.exists():
            raise UserError(
                f"{path} does not exist. `innsight run` or `dvc repro` makes it, and "
                "`innsight publish` rebuilds it."
            )
        follow_move(path)
    try:
        socket.create_server(("127.0.0.1", args.port)).close()
    except (OSError, OverflowError):
        raise UserError(f"Port {args.port} is not free. Choose another with --port.") from None
    print(f"MLflow is starting at http://127.0.0.1:{args.port}. Ctrl-C stops it.", flush=True)
    serve = ["server", "--host", "127.0.0.1", "--port", str(args.port), "--workers", "1"]
    os.execve(
        sys.executable,
        [sys.executable, "-m", "mlflow", *serve, "--no-serve-artifacts"],
        os.environ
        | {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
    )
