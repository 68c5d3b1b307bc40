# @package _global_
# corefnet simulate: the study of Miller et al., on OntoGUM documents cut to the size of their clinical notes.
defaults:
  - override /data: ontogum
  - override /model: svm

protocol: paper
documents: 64
cut_mentions: 20
folds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
seeds: [0]
strategies:
  [random, uncertainty, inertial, random_document, best_instance, average_uncertainty, least_bad, narrow_band,
   smallest_spread, most_positives, positive_ratio, cheating]
active:
  closure: false
  budget: null
