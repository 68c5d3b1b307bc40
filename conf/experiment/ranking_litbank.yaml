# @package _global_
# A small model on LitBank alone. scripts/pool_folds.py runs it on all ten folds, and study_adaptation starts from it.
defaults:
  - override /data: litbank
  - override /model: ranking
  - override /embeddings: transformer

model:
  hidden_size: 128
  lstm_layers: 0
  pair_size: 64
epochs: 6
