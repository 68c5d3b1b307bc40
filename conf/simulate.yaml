# Every option of train.yaml, and those of a study. docs/studies.md explains them.
defaults:
  - study
  - train
  - _self_

hydra:
  job:
    name: simulate
  help:
    app_name: corefnet simulate
    header: "Compare strategies on a labelled corpus: corefnet simulate [GROUP=CHOICE | KEY=VALUE]...\n"
