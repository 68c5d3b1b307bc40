# @package _global_
# corefnet simulate: study_raw_text with one part taken away at a time, and with an annotator who overlooks errors.
# With the same output_dir, it takes that study's cells as they are.
defaults:
  - study_raw_text
  - _self_

strategies: [auto, plain_learner, no_suggestions, random_document, overlooking_auto, overlooking_documents]
variants:
  plain_learner: {strategy: auto, optimiser: {learning_rate: 2e-3, habit_rate: 1}}
  no_suggestions: {strategy: auto, suggestions: false}
  overlooking_auto: {strategy: auto, overlook_rate: 0.1}
  overlooking_documents: {strategy: random_document, overlook_rate: 0.1}
full: false
