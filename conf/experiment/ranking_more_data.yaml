# @package _global_
# ranking_joint with GAP, swapped genders, and every GUM genre that its makers offer with no non-commercial term.
defaults:
  - ranking_joint
  - _self_

data:
  genres: [academic, bio, conversation, court, interview, news, speech, textbook, vlog, voyage]
  gap: true
  teacher: checkpoints/first-release/en
  swap: [ontogum]
embeddings:
  precision: auto
model:
  copies: true
  phrases: true
epochs: 8
optimiser:
  batch_tokens: 1000
