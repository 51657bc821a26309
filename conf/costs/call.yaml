# Phone a likely cancellation to confirm.
defaults: [resell, _self_]
action: call
