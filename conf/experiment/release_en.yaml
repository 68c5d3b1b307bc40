# @package _global_
# The released en and en-literary. These are the GUM genres whose texts have no non-commercial term.
defaults:
  - ranking_joint
  - _self_

data:
  genres: [academic, bio, court, interview, news, voyage]
