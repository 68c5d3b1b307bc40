# wandb sweep docs/examples/sweep.yaml, then the "wandb agent" command that it prints.
method: random
metric: { name: final/dev_conll_f1, goal: maximize }
parameters:
  optimiser.learning_rate: { distribution: log_uniform_values, min: 0.0005, max: 0.005 }
  model.dropout: { values: [0.1, 0.25, 0.4] }
command:
  [corefnet, train, experiment=ranking_litbank, data.skip_test=true, logger=wandb, "${args_no_hyphens}"]
