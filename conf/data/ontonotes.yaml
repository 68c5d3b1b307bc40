defaults:
  - override /embeddings: glove

name: ontonotes
language: english
