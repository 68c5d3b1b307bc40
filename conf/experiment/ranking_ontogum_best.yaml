# @package _global_
# The joint model, continued on this corpus alone. Add init_from=RUN, a run of ranking_joint.
defaults:
  - override /data: ontogum
  - override /model: ranking
  - override /embeddings: transformer

init_from: ???
model:
  dropout: 0.3
epochs: 6
optimiser:
  learning_rate: 1e-3
  average: 0.995
