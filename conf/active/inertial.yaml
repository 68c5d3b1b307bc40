defaults: [none, _self_]
strategy: inertial
