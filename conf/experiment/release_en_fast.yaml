# @package _global_
# The released en-fast: the data of en, and a static subword table in place of the encoder.
defaults:
  - override /data: ontogum
  - override /model: ranking
  - override /embeddings: subwords

data:
  also: [litbank]
  genres: [academic, bio, court, interview, news, voyage]
model:
  dropout: 0.25
epochs: 14
optimiser:
  average: 0.995
