# `dvc exp run quick/dvc.yaml` runs the stages of ../dvc.yaml up to the threshold, and logs the run.
# It has a file of its own because a plain `dvc repro` runs every stage of ../dvc.yaml.
stages:
  track:
    desc: Publish to MLflow what it lacks, and say what was found
    wdir: ..
    cmd: python3 stages/quick.py
    always_changed: true
    deps:
      - data/settings/track.json
      - metrics/ingest.json
      - metrics/twins.json
      - metrics/boundary.json
      - metrics/split.json
      - metrics/gate.json
      - data/model.skops
      - data/predictions.parquet
      - metrics/model.json
      - metrics/scores.json
      - metrics/threshold.json
      - metrics/withheld.csv
      - metrics/scores.png
      - metrics/deciles.csv
      - metrics/threshold.png
      - metrics/threshold_curve.csv
      - metrics/curves.csv
