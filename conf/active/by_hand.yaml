defaults: [none, _self_]
strategy: by_hand
