# @package _global_
# Eight hours of study_ranking; then the pool is finished by the model, and a fresh model is trained on it.
defaults:
  - study_ranking

seeds: [0]
strategies: [random_document, auto]
dilute: true
active:
  budget_minutes: 480
