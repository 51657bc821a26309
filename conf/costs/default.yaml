defaults: [resell]
