# @package _global_
# corefnet simulate: study_raw_text with another pool for each seed. From one pool, auto always picks much the same articles.
defaults:
  - study_raw_text
  - _self_

seeds: [0, 1, 2, 3, 4, 5, 6, 7]
strategies: [auto, random_document]
full: false
active:
  pool_documents: 30
