# A file of its own, so that an experiment, which train.yaml loads, can change these.
strategies: [random, uncertainty, inertial, auto]
variants: {}
folds: [0]
seeds: [0, 1]
protocol: splits
documents: null
cut_mentions: null
full: true
dilute: false
split: test
metric: pair_f1
reprice: {}
at_minutes: []
