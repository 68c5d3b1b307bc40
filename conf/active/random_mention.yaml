defaults: [none, _self_]
strategy: random_mention
