# @package _global_
# The released en and en-literary. These are the GUM genres whose texts have no non-commercial term.
defaults:
  - ranking_joint
  - _self_

data:
  genres: [academic, bio, conversation, court, interview, news, speech, textbook, vlog, voyage]
  gap: true
  teacher: checkpoints/first-release/en
  swap: [ontogum]
model:
  copies: true
epochs: 8
optimiser:
  batch_tokens: 1000
