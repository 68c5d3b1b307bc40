# @package _global_
# The released en-biomedical: the first en, continued on all of CRAFT's training articles.
defaults:
  - override /data: craft
  - override /model: ranking
  - override /embeddings: transformer
  - _self_

init_from: first-release/en
data:
  scored_tokens: 2000
embeddings:
  precision: auto
model:
  mentions: predicted
  copies: true
  dropout: 0.25
epochs: 8
optimiser:
  pull: 0
  average: 0.99
