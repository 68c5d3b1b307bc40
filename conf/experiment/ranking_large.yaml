# @package _global_
# ranking_more_data on the first 18 layers of roberta-large. release_en_large and release_en_literary continue it.
defaults:
  - ranking_more_data
  - _self_

data:
  swap: []
embeddings:
  precision: int8
  name: FacebookAI/roberta-large
  layers: [8, 14, 18]
  # From scripts/choose_heads.py FacebookAI/roberta-large --depth 18.
  heads: [[4, 1], [11, 2], [18, 10], [12, 2], [1, 9], [17, 10], [1, 4], [12, 15],
          [13, 2], [15, 13], [17, 15], [13, 13], [10, 2], [7, 1], [6, 9], [18, 0]]
