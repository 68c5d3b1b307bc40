defaults: [none, _self_]
strategy: entropy
