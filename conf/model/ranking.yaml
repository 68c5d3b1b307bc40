# @package _global_
model:
  kind: ranking
  hidden_size: 256
  lstm_layers: 1
  pair_size: 128
  antecedents: 24
  dropout: 0.2
  mentions: both
  copies: false
  phrases: false

epochs: 10
optimiser:
  learning_rate: 2.5e-3
  encoder_learning_rate: 2e-5
  weight_decay: 0.01
  warmup_steps: 40
  final_share: 0.1
  average: 0.98
  batch_tokens: 0
  pull: null
  habit_rate: 1.0
