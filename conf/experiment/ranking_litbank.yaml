# @package _global_
# LitBank alone on a frozen encoder. scripts/pool_folds.py runs it on all ten folds.
defaults:
  - override /data: litbank
  - override /model: ranking
  - override /embeddings: transformer

model:
  mentions: predicted
epochs: 8
