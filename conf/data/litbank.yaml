defaults:
  - override /embeddings: glove

name: litbank
