strategies:
- passage
variants: {}
folds:
- 0
seeds:
- 0
protocol: splits
documents: null
cut_mentions: null
full: true
dilute: false
split: test
metric: pair_f1
reprice: {}
seed: 0
init_from: null
output_dir: study
resume: false
overwrite: false
data:
  fold: 0
  root: null
  train: documents.jsonl
  dev: null
  test: null
  singletons: null
  skip_broken: false
  genres: null
  also: []
  name: files
trainer:
  accelerator: cpu
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32-true
  max_epochs: null
  max_steps: -1
  limit_train_batches: null
  gradient_clip_val: 1.0
  deterministic: false
  enable_progress_bar: false
model:
  kind: matrix
  hidden_size: 4
  dropout: 0.2
  mentions: gold
  head_weight: 0.0
  string_match: false
  decoding: components
  use_tags: true
epochs: 1
optimiser:
  learning_rate: 0.002
  encoder_learning_rate: 2.0e-05
  weight_decay: 0.0
  warmup_steps: 0
  final_share: 1.0
  average: null
  batch_tokens: 0
embeddings:
  kind: corpus
  dimensions: 4
  epochs: 20
active:
  strategy: none
  mentions: gold
  seed_documents: 0
  seed_pairs: 10
  pool_documents: null
  round_size: 5
  round_minutes: null
  round_growth: 1.0
  budget: 10
  budget_minutes: null
  rounds: null
  stable_rounds: null
  stable_f1: 97.0
  seed_steps: 2
  steps_per_round: 50
  closure: true
  inertial_band: 0.75
  visit_cap: null
  narrow_band: 0.2
  passage_mentions: 20
  doubt: 0.05
  confident_share: 0.05
  reading_answers: 500
  trust: null
  mistake_rate: 0.0
  prices:
    question: 15.96
    correction: 15.57
    document_change: 40.0
    whole_document_share: 1.0
  restart: false
  steps_per_mention: 0.0
  most_steps: null
  tune_on_dev: true
logger:
  name: csv
