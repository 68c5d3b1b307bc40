# @package _global_
# ranking_joint with GAP, swapped genders, and three more GUM genres. The card of en has their licences.
defaults:
  - ranking_joint
  - _self_

data:
  genres: [academic, bio, court, interview, news, speech, textbook, vlog, voyage]
  gap: true
  teacher: first-release/en
  swap: [ontogum]
embeddings:
  precision: auto
model:
  copies: true
  phrases: true
epochs: 8
optimiser:
  batch_tokens: 1000
