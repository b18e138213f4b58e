# A learning curve, on nested subsets of each training set.
name: train_size
points: [0.1, 0.2, 0.4, 0.7, 1.0]  # shares of the smallest training set, or numbers of rows
