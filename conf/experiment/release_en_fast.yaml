# @package _global_
# The released en-fast: a static subword table in place of the encoder, and more text as en-large reads it.
# It runs twice; the card of en-fast has both commands.
defaults:
  - override /data: ontogum
  - override /model: ranking
  - override /embeddings: subwords

data:
  also: [litbank]
  genres: [academic, bio, court, interview, news, speech, textbook, vlog, voyage]
  gap: true
  swap: [ontogum]
  teacher: en-large
  teacher_precision: int8
  teach_also: true
model:
  copies: true
  phrases: true
  dropout: 0.25
epochs: 12
optimiser:
  average: 0.995
  batch_tokens: 1000
