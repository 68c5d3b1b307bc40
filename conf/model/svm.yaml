# @package _global_
# The learner of Miller, Dligach and Savova (2012), for "corefnet simulate" only.
model:
  kind: svm
  c: 3.0
  gamma: 0.5
  single_answers: 500
