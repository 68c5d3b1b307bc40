# @package _global_
# The first stage of the released en. release_en_finish continues it.
defaults:
  - ranking_more_data
  - _self_

data:
  recast: true
epochs: 10
