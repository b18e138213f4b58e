# The last rows are the test set. Repeats differ only in the models' seeds.
name: fixed
test_size: 0.25  # a share of the rows, or their number
repeats: 1
