defaults:
  - override /embeddings: glove

name: files
