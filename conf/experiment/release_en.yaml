# @package _global_
# The released en.
defaults:
  - ranking_more_data
  - _self_

data:
  recast: true
epochs: 10
