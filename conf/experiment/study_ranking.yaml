# @package _global_
# corefnet simulate: antecedent questions against whole documents on LitBank, with a small ranking model.
defaults:
  - override /data: litbank
  - override /model: ranking
  - override /embeddings: transformer

seeds: [0, 1, 2]
metric: conll_f1
strategies: [random_document, random_mention, auto]
reprice:
  no reading time: {document_change: 0}
  120 s of reading: {document_change: 120}
  whole documents at half price: {whole_document_share: 0.5}
model:
  mentions: gold
  hidden_size: 128
  lstm_layers: 0
  pair_size: 64
optimiser:
  learning_rate: 2e-3
epochs: 15
active:
  seed_documents: 4
  seed_pairs: 0
  pool_documents: 40
  round_minutes: 90
  round_growth: 1.2
  budget: null
  budget_minutes: 2400
  seed_steps: 80
  steps_per_round: 60
