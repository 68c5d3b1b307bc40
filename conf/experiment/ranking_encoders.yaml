# @package _global_
# A short run for comparing encoders on dev: half the training documents of ten OntoGUM genres.
defaults:
  - override /data: ontogum
  - override /model: ranking
  - override /embeddings: transformer

data:
  genres: [academic, bio, conversation, court, interview, news, speech, textbook, vlog, voyage]
  train_documents: 65
  skip_test: true
embeddings:
  precision: auto
model:
  mentions: predicted
epochs: 8
