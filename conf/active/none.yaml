# Every strategy starts from these settings, which docs/active-learning.md explains.
strategy: none
mentions: gold
seed_documents: 0
seed_pairs: 100
pool_documents: null
round_size: 50
budget: 600
rounds: null
seed_steps: 100
steps_per_round: 50
closure: true
inertial_band: 0.75
visit_cap: null
narrow_band: 0.2
prices:
  question: 15.96
  correction: 15.57
  document_change: 40.0
  whole_document_share: 1.0
