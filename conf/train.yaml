# docs/training.md explains every option.
defaults:
  - _self_
  - trainer: default
  - model: matrix
  - embeddings: corpus
  - data: sample
  - active: none
  - logger: csv
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
init_from: null
output_dir: null
resume: false
overwrite: false

data:
  fold: 0
  root: null
  train: null
  dev: null
  test: null
  singletons: null
  skip_broken: false
  genres: null
  also: []
  train_documents: null
  train_tokens: null
  scored_tokens: null
  skip_test: false
  gap: false
  swap: []
  recast: false
  teacher: en
  teacher_precision: auto
  teach_also: false
  encoding: null
  word_column: null
  entity_types: false
  tokeniser: null

# A run makes its own folder, so Hydra needs none.
hydra:
  run:
    dir: .
  output_subdir: null
  job:
    name: train
  help:
    app_name: corefnet train
    header: "Train a model, with or without active learning: corefnet train [GROUP=CHOICE | KEY=VALUE]...\n"
    footer: "Hydra's own flags, such as --multirun and --cfg job, are listed by --hydra-help.\n"
