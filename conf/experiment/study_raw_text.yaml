# @package _global_
# corefnet simulate: from en to raw text in a new domain, through the page's own session and settings.
defaults:
  - override /data: craft
  - override /model: ranking
  - override /embeddings: transformer
  - override /active: page
  - _self_

init_from: en
seeds: [0, 1, 2]
metric: conll_f1
at_minutes: [0, 60, 160, 480]
strategies: [auto, random_document, by_hand]
reprice:
  words at half: {word: 0.125}
  words doubled: {word: 0.5}
  checks at half: {check: 1.5}
  checks doubled: {check: 6}
  corrections at half: {correction: 7.785}
  corrections doubled: {correction: 31.14}
  drops at half: {drop: 1.5}
  drops doubled: {drop: 6}
  moves at half: {document_change: 20}
  moves doubled: {document_change: 80}
epochs: 10
data:
  train_tokens: 3000
  scored_tokens: 2000
  singletons: drop
model:
  mentions: predicted
active:
  # Rounds end near 14, 52, 163 and 480 minutes.
  round_minutes: 13.5
  round_growth: 2.87
  budget: null
  budget_minutes: 480
