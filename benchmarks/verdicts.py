"""How often studies that differ only in seed get a winner, and whether a real gain does.

python benchmarks/verdicts.py dataset=portugal model=forest
"""

import sys
from collections import Counter

import innsight
from innsight.base.settings import pairs

PAIRS = 20


def main() -> None:
    study = innsight.Study(**pairs(sys.argv[1:])).run()
    verdicts = Counter(
        innsight.compare(study.vary(seed=2 * pair), study.vary(seed=2 * pair + 1)).verdict
        for pair in range(PAIRS)
    )
    print(f"{PAIRS} pairs of seeds: {dict(verdicts)}")
    gain = innsight.compare(study.vary(model="logistic"), study)
    print(f"Against logistic: {gain.verdict}, AUC {gain.scores['roc_auc'].change:+.4f}")


if __name__ == "__main__":
    main()
