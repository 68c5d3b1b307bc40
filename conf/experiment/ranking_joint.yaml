# @package _global_
# One model for LitBank fold 0 and all of OntoGUM, scored on both, with predicted and with gold mentions.
defaults:
  - override /data: ontogum
  - override /model: ranking
  - override /embeddings: transformer

data:
  also: [litbank]
model:
  dropout: 0.25
epochs: 14
optimiser:
  average: 0.995
