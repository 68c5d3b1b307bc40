# @package _global_
# The released en-large: a run of ranking_large, finished on the fully labelled documents. Add init_from=RUN.
defaults:
  - ranking_more_data
  - _self_

init_from: ???
data:
  gap: false
  swap: []
embeddings:
  precision: int8
model:
  dropout: 0.3
epochs: 10
optimiser:
  learning_rate: 2e-3
  batch_tokens: 0
  pull: 0
