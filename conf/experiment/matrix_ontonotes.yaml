# @package _global_
# The paper's own run, for which it reports 53.89 CoNLL F1. Unmeasured here: OntoNotes is licensed. Add data.root=DIR.
defaults:
  - override /data: ontonotes
  - override /model: matrix
  - override /embeddings: glove
