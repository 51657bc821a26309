"""`innsight recommend`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import innsight
from innsight.base.artifacts import Results
from innsight.base.commands import command, out_folder
from innsight.base.settings import pairs, refuse_idle
from innsight.errors import UserError
from innsight.recommend import stages
from innsight.table.source import given

if TYPE_CHECKING:
    from innsight.recommend.serving import Advisor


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
    parser.add_argument(
        "--model",
        metavar="SAVED",
        help="answer from this file, folder or models:/ address, without the log",
    )


@command(_recommend_arguments)
def recommend(args: Namespace) -> None:
    """Recommend five hotel clusters for each search of a log, and score them on later bookings.

    KEY=A,B sweeps. --user, --search and --submit take the model of the whole log, unless cutoff= is
    typed. It is fitted only if no saved one has that log and those settings.
    """
    overrides, search = pairs(args.settings), pairs(args.search)
    out, swept = out_folder(overrides), innsight.Recommender.is_sweep(overrides)
    advising = args.user is not None or bool(search)
    if sum(map(bool, (swept, args.ablate, advising, args.submit))) > 1:
        raise UserError("Choose one of a sweep, --ablate, --submit, and --user or --search.")
    if args.model and not (advising or args.submit):
        raise UserError(
            "--model takes a saved model, for --user, --search or --submit. To choose a family, "
            "write model=NAME."
        )
    if swept:
        innsight.Recommender.sweep(overrides, out=out, log=True, verbose=True, strict=True)
    elif args.model:
        _answer(innsight.Recommender.open(args.model, **overrides), args, out)
    else:
        recommender = innsight.Recommender.from_words(args.settings)
        refuse_idle(overrides, [recommender.config.idle(main_only=not (args.ablate or advising))])
        if advising or args.submit:
            _answer(recommender, args, out)
            try:
                recommender.keep()
            except OSError as error:
                print(f"The model was not saved for the next search: {error}", file=sys.stderr)
            return
        studied = [stages.ingest, stages.prepare, stages.train, stages.evaluate]
        with recommender.tracking():
            recommender.save(*studied, *[stages.ablate] * args.ablate)
            print(recommender.log().summary(), flush=True)
            files = (out / stages.RECOMMENDATIONS, out / stages.SCORES, recommender.refit())
            print("\nWrote {}, {} and {}.".format(*map(os.path.relpath, files)))


def _answer(recommender: "innsight.Recommender | Advisor", args: Namespace, out: Path) -> None:
    if not args.submit:
        print(recommender.recommend(args.user, pairs(args.search)))
        return
    results = Results()
    results[stages.SUBMISSION] = table = recommender.submission(given("--submit", args.submit))
    results.save(out)
    if isinstance(recommender, innsight.Recommender):
        by = f"model {recommender.config.model} fitted on {recommender.config.provenance().dataset}"
    else:
        by = f"model {recommender.family} fitted on {recommender.dataset}"
    print(f"Wrote {os.path.relpath(out / stages.SUBMISSION)}: {len(table):,} searches, by {by}.")
