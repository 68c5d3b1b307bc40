# @package _global_
# corefnet train: the LitBank-only model that study_adaptation starts from.
defaults:
  - override /data: litbank
  - override /model: ranking
  - override /embeddings: transformer

model:
  hidden_size: 128
  lstm_layers: 0
  pair_size: 64
epochs: 6
