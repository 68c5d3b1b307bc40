# @package _global_
# The released en: a run of release_en, finished on the fully labelled documents. Add init_from=RUN.
defaults:
  - release_en_large
  - _self_

data:
  swap: [ontogum]
embeddings:
  precision: auto
epochs: 4
optimiser:
  learning_rate: 1.2e-3
