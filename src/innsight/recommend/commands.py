"""Recommend five hotel clusters for each search of a log, and score them on later bookings.

KEY=A,B sweeps. --user, --search and --submit learn from the whole log, unless cutoff= is typed.
"""

import os
from argparse import ArgumentParser, Namespace

from innsight.base.artifacts import Results
from innsight.base.commands import command, out_folder
from innsight.base.settings import pairs, refuse_idle
from innsight.entry.pipelines import RECOMMENDATIONS
from innsight.entry.recommend import configured
from innsight.entry.sweep.grid import grid
from innsight.entry.tracking.sending import Publisher
from innsight.errors import UserError
from innsight.recommend import stages as paths
from innsight.table.source import given


def _recommend_arguments(parser: ArgumentParser) -> None:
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


@command(_recommend_arguments)
def recommend(args: Namespace) -> None:
    """Recommend five hotel clusters for each search of a log, and score them on later bookings.

    KEY=A,B sweeps. --user, --search and --submit learn from the whole log, unless cutoff= is typed.
    """
    words, fields = pairs(args.settings), pairs(args.search)
    out, whole = out_folder(words), words.get("cutoff", "null") == "null"
    swept = (
        any(key.lstrip("+").startswith("hydra") for key in words)
        or grid(words, RECOMMENDATIONS.config)[0]
    )
    advising = args.user is not None or bool(fields)
    if sum(map(bool, (swept, args.ablate, advising, args.submit))) > 1:
        raise UserError("Choose one of a sweep, --ablate, --submit, and --user or --search.")
    if swept:
        from innsight.entry.sweep.running import RECOMMENDERS, sweep_command

        sweep_command(RECOMMENDERS, words, out)
        return
    config = configured(words)
    if not (args.ablate or advising):  # these fit other models too
        refuse_idle(words, [config.idle(main_only=True)])
    if advising:
        from innsight.recommend.serving import advice

        user = {} if args.user is None else {config.dataset.roles.user: args.user}
        print(advice(config, fields | user, whole))
    elif args.submit:
        from innsight.recommend.serving import submission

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
        with Publisher() as publisher:
            results = Results()
            stages = [paths.evaluate, *[paths.ablate] * args.ablate]
            RECOMMENDATIONS.run(stages, config, results, verbose=True)
            results.save(out)
            for run in RECOMMENDATIONS.runs(config, results):
                publisher.publish(*run)
            print(*RECOMMENDATIONS.summary(results).lines, sep="\n")
            files = (os.path.relpath(out / name) for name in (paths.RECOMMENDATIONS, paths.SCORES))
            print(f"\nWrote {' and '.join(files)}.")
