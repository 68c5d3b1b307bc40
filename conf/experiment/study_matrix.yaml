# @package _global_
# corefnet simulate: the paper's strategies with the matrix model on LitBank.
defaults:
  - override /data: litbank
  - override /model: matrix

seeds: [0, 1, 2]
epochs: 15
strategies:
  [random, uncertainty, inertial, inertial_tuned, random_document, best_instance, average_uncertainty, least_bad,
   narrow_band, smallest_spread, most_positives, positive_ratio]
variants:
  inertial_tuned: {strategy: inertial, visit_cap: 45}
active:
  pool_documents: 40
  budget: 3200
  round_size: 100
  round_growth: 1.25
