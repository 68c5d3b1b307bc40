# @package _global_
defaults:
  - override /embeddings: glove

data:
  name: ontonotes
  language: english
