# @package _global_
# Cheng and Voigt (2015). head_weight, string_match and average_linkage go beyond the paper.
model:
  kind: matrix
  hidden_size: 128
  dropout: 0.2
  mentions: gold
  head_weight: 0.0
  string_match: false
  decoding: components
  use_tags: true

epochs: 20
optimiser:
  learning_rate: 2e-3
  encoder_learning_rate: 2e-5
  weight_decay: 0.0
  warmup_steps: 0
  final_share: 1.0
  average: null
  batch_tokens: 0
  pull: null
  habit_rate: 1.0
