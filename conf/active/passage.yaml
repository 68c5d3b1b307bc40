defaults: [none, _self_]
strategy: passage
