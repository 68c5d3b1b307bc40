# @package _global_
# The paper's model and settings, with gold mentions.
defaults:
  - override /data: litbank
  - override /model: matrix
  - override /embeddings: glove
