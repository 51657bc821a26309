"""`innsight recommend`."""

import os
from argparse import ArgumentParser, Namespace

import innsight
from innsight.base.artifacts import Results
from innsight.base.commands import command, out_folder
from innsight.base.settings import pairs, refuse_idle
from innsight.errors import UserError
from innsight.recommend import stages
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
    overrides, search = pairs(args.settings), pairs(args.search)
    out, swept = out_folder(overrides), innsight.Recommender.is_sweep(overrides)
    advising = args.user is not None or bool(search)
    if sum(map(bool, (swept, args.ablate, advising, args.submit))) > 1:
        raise UserError("Choose one of a sweep, --ablate, --submit, and --user or --search.")
    if swept:
        innsight.Recommender.sweep(overrides, out=out, log=True, verbose=True, strict=True)
        return
    recommender = innsight.Recommender.from_words(args.settings)
    config = recommender.config
    refuse_idle(overrides, [config.idle(main_only=not (args.ablate or advising))])
    if advising:
        print(recommender.recommend(args.user, search))
    elif args.submit:
        results = Results()
        results[stages.SUBMISSION] = table = recommender.submission(given("--submit", args.submit))
        results.save(out)
        print(
            f"Wrote {os.path.relpath(out / stages.SUBMISSION)}: {len(table):,} searches, by model "
            f"{config.model} fitted on {config.provenance().dataset}."
        )
    else:
        with recommender.tracking():
            recommender.run(stages.evaluate, *[stages.ablate] * args.ablate).save()
            print(recommender.log().summary())
            files = (os.path.relpath(out / a) for a in (stages.RECOMMENDATIONS, stages.SCORES))
            print(f"\nWrote {' and '.join(files)}.")
