# @package _global_
# corefnet simulate: a LitBank-only model asks about OntoGUM for 16 hours. Add init_from=RUN, a run of ranking_litbank.
defaults:
  - override /data: ontogum
  - override /model: ranking
  - override /embeddings: transformer

init_from: ???
seeds: [0, 1, 2]
metric: conll_f1
strategies: [random_document, auto]
model:
  mentions: gold
optimiser:
  learning_rate: 2e-3
epochs: 6
active:
  seed_pairs: 0
  pool_documents: 80
  round_minutes: 60
  round_growth: 1.2
  budget: null
  budget_minutes: 960
  steps_per_round: 60
