# Repeated k-fold cross-validation, stratified for classification.
name: cv
folds: 10
repeats: 1
