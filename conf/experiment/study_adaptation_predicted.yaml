# @package _global_
# study_adaptation, but the model must find the mentions too. Add init_from=RUN, a run of ranking_litbank.
defaults:
  - study_adaptation

seeds: [0]
model:
  mentions: predicted
active:
  mentions: predicted
