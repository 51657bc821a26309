# `configure` writes one file for each stage, with the settings, table digest and code digest that
# the stage depends on. So a change to params.yaml, conf/, the data or src/ reruns just the stages
# that it reaches. Stages that judge the user's input keep their outputs (`persist`) if they fail.
stages:
  configure:
    desc: Compose params.yaml and conf/, and hash the table and the code
    cmd: python3 stages/configure.py
    always_changed: true
    params:
      - {params.yaml: null}
    outs:
      - data/settings: {persist: true}

  ingest:
    desc: Read and validate the table
    cmd: python3 stages/ingest.py
    deps: [data/settings/ingest.json]
    outs:
      - data/bookings.parquet: {persist: true}
      - metrics/ingest.json: {persist: true}
      - metrics/set_aside.csv: {persist: true}

  dedupe:
    desc: Drop, keep or group the copies, and profile them
    cmd: python3 stages/dedupe.py
    deps: [data/settings/dedupe.json, data/bookings.parquet]
    outs: [data/kept.parquet, metrics/twins.json]

  boundary:
    desc: Add your own features, unless one of them sees the future. Withhold what is written after booking
    cmd: python3 stages/boundary.py
    deps: [data/settings/boundary.json, data/bookings.parquet, data/kept.parquet]
    outs:
      - data/features.parquet: {persist: true}
      - data/features.zip: {persist: true}
      - data/known.parquet: {persist: true}
      - metrics/boundary.json: {persist: true}
      - metrics/withheld.csv: {persist: true}

  split:
    desc: Set the validation and test rows apart
    cmd: python3 stages/split.py
    deps: [data/settings/split.json, data/known.parquet]
    outs:
      - data/parts.parquet: {persist: true}
      - metrics/split.json: {persist: true}

  gate:
    desc: Stop if a column that is declared `booking` leaks the outcome
    cmd: python3 stages/gate.py
    deps:
      - data/settings/gate.json
      - data/bookings.parquet
      - data/known.parquet
      - data/parts.parquet
      - metrics/boundary.json
      - data/features.zip
    outs: [metrics/gate.json]

  train:
    desc: Encode each fold's rows. Fit and calibrate the model
    cmd: python3 stages/train.py
    deps:
      - data/settings/train.json
      - data/known.parquet
      - data/parts.parquet
      - metrics/boundary.json
      - data/features.zip
      - metrics/split.json
      - metrics/gate.json
    outs: [data/model.skops, data/predictions.parquet, metrics/model.json]

  evaluate:
    desc: Score the test rows beside the baselines
    cmd: python3 stages/evaluate.py
    deps:
      - data/settings/evaluate.json
      - data/predictions.parquet
      - metrics/ingest.json
      - metrics/twins.json
      - metrics/boundary.json
      - metrics/split.json
      - metrics/model.json
    outs: [metrics/scores.json, metrics/scores.png, metrics/curves.csv, metrics/deciles.csv]

  threshold:
    desc: Choose the probability from which to act
    cmd: python3 stages/threshold.py
    deps:
      - data/settings/threshold.json
      - data/known.parquet
      - data/predictions.parquet
      - metrics/model.json
    outs: [metrics/threshold.json, metrics/threshold.png, metrics/threshold_curve.csv]

  audit:
    desc: Look for leaks and duplicates in the values alone
    cmd: python3 stages/audit.py
    deps: [data/settings/audit.json]
    outs: [metrics/audit.json]

  ablate:
    desc: Refit on every matured outcome, for use on new bookings. Retrain without each grouping's column. Measure what each leak, duplicate and split adds to the score
    cmd: python3 stages/ablate.py
    deps:
      - data/settings/ablate.json
      - data/bookings.parquet
      - data/known.parquet
      - data/model.skops
      - data/kept.parquet
      - data/parts.parquet
      - data/predictions.parquet
      - metrics/boundary.json
      - metrics/split.json
      - metrics/model.json
      - data/features.parquet
      - data/features.zip
      - metrics/ingest.json
    outs:
      - data/model_for_use.skops
      - metrics/refit.json
      - data/blind.parquet
      - metrics/ablation.json
      - metrics/ablation.csv
      - metrics/ablation.png

  forecast:
    desc: Replay the nightly forecast over the test period, refitting as time passes
    cmd: python3 stages/forecast.py
    deps:
      - data/settings/forecast.json
      - data/bookings.parquet
      - data/features.parquet
      - data/features.zip
    outs:
      - data/forecasts.parquet
      - data/requests.parquet
      - data/chances.parquet
      - metrics/forecast.json

  backtest:
    desc: Choose the overbooking rule, and sell rooms by it to the real requests
    cmd: python3 stages/backtest.py
    deps:
      - data/settings/backtest.json
      - data/forecasts.parquet
      - data/requests.parquet
      - data/chances.parquet
      - metrics/forecast.json
    outs:
      - metrics/backtest.json
      - data/nightly.parquet
      - metrics/backtest.csv
      - metrics/backtest.png
      - metrics/nightly.png

  report:
    desc: Show who bears the mistakes, and how costs and drift move the decision. Gather the findings and their evidence in one page
    cmd: python3 stages/report.py
    deps:
      - data/settings/report.json
      - data/known.parquet
      - data/predictions.parquet
      - data/blind.parquet
      - metrics/boundary.json
      - metrics/model.json
      - metrics/ingest.json
      - metrics/set_aside.csv
      - metrics/twins.json
      - metrics/withheld.csv
      - metrics/split.json
      - metrics/gate.json
      - metrics/scores.json
      - metrics/scores.png
      - metrics/curves.csv
      - metrics/deciles.csv
      - metrics/threshold.json
      - metrics/threshold.png
      - metrics/threshold_curve.csv
      - metrics/refit.json
      - metrics/audit.json
      - metrics/ablation.json
      - metrics/ablation.csv
      - metrics/ablation.png
      - metrics/forecast.json
      - metrics/backtest.json
      - metrics/backtest.csv
      - metrics/backtest.png
      - metrics/nightly.png
    outs:
      - metrics/groups.json
      - metrics/groups.csv
      - metrics/groups.png
      - metrics/costs.json
      - metrics/costs.png
      - metrics/base_rate.json
      - metrics/base_rate.png
      - metrics/report.html

  track:
    desc: Publish to MLflow what it lacks, and say what was found
    cmd: python3 stages/track.py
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
      - metrics/refit.json
      - metrics/groups.json
      - metrics/costs.json
      - metrics/base_rate.json
      - metrics/audit.json
      - metrics/ablation.json
      - metrics/ablation.csv
      - metrics/ablation.png
      - metrics/forecast.json
      - metrics/backtest.json
      - data/nightly.parquet
      - metrics/backtest.csv
      - metrics/backtest.png
      - metrics/nightly.png
      - metrics/withheld.csv
      - metrics/scores.png
      - metrics/deciles.csv
      - metrics/threshold.png
      - metrics/threshold_curve.csv
      - metrics/groups.png
      - metrics/costs.png
      - metrics/base_rate.png
      - metrics/curves.csv
      - metrics/report.html

metrics: [metrics/summary.json]

plots:
  - ROC:
      template: simple
      x: false_alarm_rate
      y: {metrics/curves.csv: recall}
      x_label: Share of stays flagged
      y_label: Share of cancellations caught
  - Precision and recall:
      template: simple
      x: recall
      y: {metrics/curves.csv: precision}
      x_label: Share of cancellations caught
      y_label: Share of flagged that cancel
  - Reliability:
      template: linear
      x: predicted
      y: {metrics/deciles.csv: observed}
      x_label: Predicted probability
      y_label: Share that cancelled
  - metrics/scores.png
  - Cost by threshold:
      template: simple
      x: threshold
      y: {metrics/threshold_curve.csv: cost}
      x_label: Threshold
      y_label: Cost a booking
  - metrics/threshold.png
