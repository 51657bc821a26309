# The recommender's dvc.yaml until its first run, which puts stages.yaml in its place. `dvc pull`
# and `dvc checkout` fail on any output that was never made, so none is declared before then.
stages:
  start:
    desc: Make stages.yaml the recommender's pipeline, and run it
    wdir: ..
    cmd: python3 recommend/start.py
    always_changed: true
