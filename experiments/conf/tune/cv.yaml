# Random search inside each training set, judged by an inner cross-validation.
name: cv
folds: 3
budget: 8  # settings tried, the same for every variant
metric: null  # accuracy or rmse by default
space: {}  # parameter: [values]
