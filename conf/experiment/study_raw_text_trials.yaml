# @package _global_
# corefnet simulate: the settings that study_raw_text's auto was compared with, on dev.
defaults:
  - study_raw_text
  - _self_

strategies: [auto, copies, short_turns, continuing, pull, trust]
variants:
  copies: {strategy: auto, copies_tasks: 2}
  short_turns: {strategy: auto, visit_tokens: 400}
  continuing: {strategy: auto, restart: false}
  pull: {strategy: auto, optimiser: {pull: 0.1}}
  trust: {strategy: auto, trust: 0.05}
split: dev
full: false
data:
  skip_test: true
