"""Recommend five hotel clusters for each search of a log, and score them on later bookings.

KEY=A,B sweeps. --user, --search and --submit learn from the whole log, unless cutoff= is typed.
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from innsight.entry.composing import pairs
from innsight.entry.config import out_folder
from innsight.entry.idle_settings import idle_in_recommender, refuse_idle
from innsight.entry.pipeline import run_steps
from innsight.entry.recommend import paths
from innsight.entry.recommend.config import (
    STUDY,
    RecommendConfig,
    configured,
    step_module,
)
from innsight.entry.recommend.records import runs
from innsight.entry.recommend.summary import closing_lines
from innsight.entry.results import Results
from innsight.entry.source import given
from innsight.entry.sweep.grid import grid
from innsight.entry.tracking.publisher import Publisher
from innsight.errors import UserError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help="settings over those of recommend/params.yaml, such as data=train.csv "
        "destinations=destinations.csv cutoff=2014-10-01. Also model, boundary, seed, out, and "
        "any key of conf/recommend.yaml. Without data, the log is simulated",
    )
    parser.add_argument(
        "--ablate", action="store_true", help="also measure each boundary, split and leak"
    )
    parser.add_argument("--user", metavar="ID", help="recommend for this user, with reasons")
    parser.add_argument(
        "--search",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="recommend for a search with this field, with reasons; repeat it for more fields",
    )
    parser.add_argument(
        "--submit", metavar="FILE", help="write Kaggle's submission for this file of searches"
    )


def run(args: Namespace) -> None:
    words, fields = pairs(args.settings), pairs(args.search)
    out, whole = out_folder(words), words.get("cutoff", "null") == "null"
    swept = any(key.lstrip("+").startswith("hydra") for key in words) or grid(words)[0]
    advising = args.user is not None or bool(fields)
    if sum(map(bool, (swept, args.ablate, advising, args.submit))) > 1:
        raise UserError("Choose one of a sweep, --ablate, --submit, and --user or --search.")
    if swept:
        from innsight.entry.recommend.sweep import sweep

        own = {key: word for key, word in words.items() if not key.lstrip("+").startswith("hydra")}
        refuse_idle(own, map(configured, grid(own)[1]), idle_in_recommender)
        sweep(words, out)
        return
    config = configured(words)
    if not (args.ablate or advising):  # these fit other models too
        refuse_idle(words, [config], idle_in_recommender)
    if advising:
        from innsight.entry.recommend.serving import advice

        user = {} if args.user is None else {config.dataset.roles.user: args.user}
        print(advice(config, fields | user, whole))
    elif args.submit:
        from innsight.entry.recommend.serving import submission

        results = Results()
        results[paths.SUBMISSION] = table = submission(
            config, given("--submit", args.submit), whole
        )
        results.save(out)
        print(
            f"Wrote {os.path.relpath(out / paths.SUBMISSION)}: {len(table):,} searches, by model "
            f"{config.model} fitted on {config.about()['dataset']}."
        )
    else:
        _study(config, (*STUDY, "ablate") if args.ablate else STUDY, out)


def _study(config: RecommendConfig, steps: tuple[str, ...], out: Path) -> None:
    with Publisher() as publisher:
        results = Results()
        run_steps(steps, config, results, module=step_module)
        results.save(out)
        for record, parent in runs(config, results, out):
            publisher.publish(record, parent)
        print(closing_lines(results))
        files = (os.path.relpath(out / name) for name in (paths.RECOMMENDATIONS, paths.SCORES))
        print(f"\nWrote {' and '.join(files)}.")
