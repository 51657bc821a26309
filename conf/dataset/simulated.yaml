# Two made-up hotels with the Portugal table's columns. Resize with dataset.simulate.rows=1200000.
extends: portugal
name: simulated
credit: simulated by innsight; no real hotel or guest
file: null
download: null
simulate: {rows: 40000, seed: 0}
