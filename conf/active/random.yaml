defaults: [none, _self_]
strategy: random
