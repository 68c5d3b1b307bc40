defaults:
  - override /embeddings: glove

name: ontogum
