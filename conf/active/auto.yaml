defaults: [none, _self_]
strategy: auto
