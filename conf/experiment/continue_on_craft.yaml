# @package _global_
# en, continued on six CRAFT articles. scripts/check_forgetting.py says what it gained and what it lost.
defaults:
  - override /data: craft
  - override /model: ranking
  - override /embeddings: transformer
  - _self_

init_from: en
embeddings:
  precision: auto
data:
  train_documents: 6
  scored_tokens: 2000
  skip_test: true
