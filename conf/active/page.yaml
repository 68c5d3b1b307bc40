# @package _global_
# How the annotation page asks and learns. Add init_from=MODEL.
defaults:
  - none@active
  - _self_

active:
  strategy: auto
  mentions: predicted
  seed_pairs: 0
  steps_per_round: 40
  restart: true
  steps_per_mention: 0.125
  most_steps: 2000
  tune_on_dev: false
  editor: true
optimiser:
  learning_rate: 1e-3
  weight_decay: 0.01
  warmup_steps: 10
  final_share: 0.3
  average: null
  habit_rate: 20.0
