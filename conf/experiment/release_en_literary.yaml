# @package _global_
# The released en-literary: en-large, continued on LitBank fold 0 alone.
defaults:
  - override /data: litbank
  - override /model: ranking
  - override /embeddings: transformer
  - _self_

init_from: en-large
embeddings:
  precision: int8
model:
  copies: true
  dropout: 0.3
epochs: 6
optimiser:
  learning_rate: 1e-3
  average: 0.99
  pull: 0
