defaults: [none, _self_]
strategy: cost_aware
