# The values under `costs` in params.yaml replace these.
action: resell
walk: 300
empty: 100
call: 1
catch: 5
