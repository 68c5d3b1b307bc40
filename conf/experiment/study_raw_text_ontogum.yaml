# @package _global_
# corefnet simulate: study_raw_text from a LitBank-only model to OntoGUM. Add init_from=RUN, a run of ranking_litbank.
defaults:
  - study_raw_text
  - override /data: ontogum
  - _self_

init_from: ???
strategies: [auto, random_document]
full: false
data:
  scored_tokens: null
  train_documents: 80
