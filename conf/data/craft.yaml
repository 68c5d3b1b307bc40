# @package _global_
defaults:
  - override /embeddings: glove

data:
  name: craft
