# `configure` writes one file for each stage, with the settings, table digest and code digest that
# the stage depends on. So a change to params.yaml, conf/, the data or src/ reruns just the stages
# that it reaches. Stages that judge the user's input keep their outputs (`persist`) if they fail.
stages:
  configure:
    desc: Compose recommend/params.yaml and conf/, and hash the table and the code
    wdir: ..
    cmd: python3 recommend/configure.py
    always_changed: true
    params:
      - {recommend/params.yaml: null}
    outs:
      - data/recommend/settings: {persist: true}

  ingest:
    desc: Read and validate the log and the destinations' features
    wdir: ..
    cmd: python3 recommend/ingest.py
    deps: [data/recommend/settings/ingest.json]
    outs:
      - data/recommend/events.parquet: {persist: true}
      - data/recommend/destinations.parquet: {persist: true}

  prepare:
    desc: Cut the log in time, merge trips, fill gaps and reduce the destinations' features
    wdir: ..
    cmd: python3 recommend/prepare.py
    deps:
      - data/recommend/settings/prepare.json
      - data/recommend/events.parquet
      - data/recommend/destinations.parquet
    outs:
      - data/recommend/trips.parquet: {persist: true}
      - data/recommend/searches.parquet: {persist: true}
      - data/recommend/preparation.zip: {persist: true}
      - metrics/recommend/prepare.json: {persist: true}
      - metrics/recommend/correlations.csv: {persist: true}
      - metrics/recommend/clusters.csv: {persist: true}
      - metrics/recommend/profile.png: {persist: true}

  train:
    desc: Fit the model, and recommend five clusters for each later booking
    wdir: ..
    cmd: python3 recommend/train.py
    deps:
      - data/recommend/settings/train.json
      - data/recommend/trips.parquet
      - data/recommend/searches.parquet
      - data/recommend/preparation.zip
      - metrics/recommend/prepare.json
    outs:
      - data/recommendations.parquet: {persist: true}
      - metrics/recommend/model.json: {persist: true}
      - data/recommend/model.zip: {persist: true}

  evaluate:
    desc: Score the recommendations beside the baselines and the distance leak
    wdir: ..
    cmd: python3 recommend/evaluate.py
    deps:
      - data/recommend/settings/evaluate.json
      - data/recommend/trips.parquet
      - data/recommend/searches.parquet
      - data/recommendations.parquet
      - metrics/recommend/prepare.json
      - metrics/recommend/model.json
    metrics: [metrics/recommend.json]
    outs: [metrics/recommend/scores.png]

  refit:
    desc: Fit the model on the whole log, for use on new searches
    wdir: ..
    cmd: python3 recommend/refit.py
    deps:
      - data/recommend/settings/refit.json
      - data/recommend/events.parquet
      - data/recommend/destinations.parquet
    outs:
      - data/recommend/model_for_use.zip: {persist: true}

  ablate:
    desc: Measure each boundary, and what a random split and the leaks give a forest
    wdir: ..
    cmd: python3 recommend/ablate.py
    deps:
      - data/recommend/settings/ablate.json
      - data/recommend/events.parquet
      - data/recommend/destinations.parquet
    outs: [metrics/recommend/ablation.json, metrics/recommend/ablation.png]

  track:
    desc: Publish to MLflow what it lacks, and say what was found
    wdir: ..
    cmd: python3 recommend/track.py
    always_changed: true
    deps:
      - data/recommend/settings/track.json
      - metrics/recommend/prepare.json
      - metrics/recommend/model.json
      - metrics/recommend.json
      - metrics/recommend/ablation.json
      - metrics/recommend/ablation.png
      - metrics/recommend/profile.png
      - data/recommendations.parquet
      - data/recommend/model.zip
      - metrics/recommend/scores.png
