# The arena: tuned baselines on forty data sets. docs/arena.md has the rules.
# Its results ship in the package, and `boostseq baselines` renews them. Needs the `peers` extra.
name: arena_study
group_copies: strict
folds: 5
test_size: 0.2
seed: 0
memory_limit: 8000
time_limit: 7200  # CPU seconds for one fold's search and fit. Past them, the fit is a gap.

# Cheapest first.
datasets:
  # The suite `quick`.
  - flags
  - virus_go
  - 3sources_bbc
  - foodtruck
  - gpositive_pseaac
  - emotions
  - birds
  - genbase
  - plant_pseaac
  - water_quality
  - stackex_coffee
  - medical
  - gnegative_go
  - cal500
  - langlog
  - enron
  - image
  - scene
  - yeast
  - human_go
  # The suite `full` adds these.
  - {name: slashdot, protocol: holdout}
  - {name: yelp, protocol: holdout}
  - {name: ohsumed, protocol: holdout}
  - {name: reuters_k500, protocol: holdout}
  - {name: tmc2007, protocol: holdout}
  - {name: 20ng, protocol: holdout}
  - {name: stackex_philosophy, protocol: holdout}
  - {name: mediamill, protocol: holdout}
  - {name: stackex_chemistry, protocol: holdout}
  - {name: eukaryote_go, protocol: holdout}
  - {name: bibtex, protocol: holdout}
  - {name: corel5k, protocol: holdout}
  - {name: corel16k001, protocol: holdout}
  - {name: yahoo_arts, protocol: holdout}
  - {name: stackex_cs, protocol: holdout}
  - {name: yahoo_business, protocol: holdout}
  - {name: stackex_cooking, protocol: holdout}
  - {name: yahoo_science, protocol: holdout}
  - {name: yahoo_health, protocol: holdout}
  - {name: delicious, protocol: holdout}

methods:
  - br
  - joint
  - adaboost_seq
  - gradient_boost
  - lp
  - rakel
  - ecc
  - ml_knn
  - rf_pct
  - homer
  - pcc
  - stacked_br
  - iblr
  - lift
  - mlp
  - linear_svm
  - ensemble
  - stack
  - kernel_ridge
  - trees_per_label
  - trees_label_set
  - svm_br
  - svm_lp
  - lightgbm
  - catboost
  - boomer

# One search per fold serves all five measures, under the same rules for every method.
settings:
  br: &tuned
    per_measure: true
    tune: &search
      grid: default
      max_variants: 20
      # The first gives the probabilities and the rankings.
      measure: [log_loss, hamming_loss, subset_accuracy, example_f1, macro_f1]
      threshold: per_label
      tfidf: true
      folds: 3
      validation_rows: 800
  # Its default search keeps to the talk's stumps. Here it also gets trees and label orders.
  adaboost_seq:
    per_measure: true
    tune:
      <<: *search
      grid:
        - {n_estimators: [15, 50, 150]}
        - {n_estimators: [50], order: [frequency, dependence]}
        - {n_estimators: [50], order: [dependence], n_orders: [5]}
        - {n_estimators: [50], order: [dependence], n_orders: [3], max_depth: [3]}
        - {n_estimators: [100], order: [dependence], max_depth: [5]}
  joint: *tuned
  gradient_boost: *tuned
  lp: *tuned
  rakel: *tuned
  ecc: *tuned
  ml_knn: *tuned
  rf_pct: *tuned
  homer: *tuned
  pcc: *tuned
  stacked_br: *tuned
  iblr: *tuned
  lift: *tuned
  mlp: *tuned
  linear_svm: *tuned
  # By default its SVM learns from a sample. Here it gets all rows, as the other SVMs do.
  ensemble:
    <<: *tuned
    svm_rows: 25000
  stack: *tuned
  kernel_ridge: *tuned
  trees_per_label: *tuned
  trees_label_set: *tuned
  svm_br: *tuned
  svm_lp: *tuned
  lightgbm: *tuned
  catboost: *tuned
  boomer: *tuned
