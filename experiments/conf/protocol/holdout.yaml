# Repeated random splits, stratified for classification.
name: holdout
test_size: 0.25  # a share of the rows, or their number
repeats: 10
