# @package _global_
# A fully tuned large encoder on OntoNotes, for a GPU. Unmeasured. Add data.root=DIR.
defaults:
  - override /data: ontonotes
  - override /model: ranking
  - override /embeddings: transformer

embeddings:
  name: FacebookAI/roberta-large
  tune: full
model:
  mentions: predicted
  hidden_size: 512
  pair_size: 256
  antecedents: 50
epochs: 20
optimiser:
  learning_rate: 3e-4
  encoder_learning_rate: 1e-5
  warmup_steps: 2800
  average: 0.999
trainer:
  precision: bf16-mixed
