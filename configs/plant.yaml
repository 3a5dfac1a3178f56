# Karlsen and Pedersen (2008), tables 7.7 and 7.12.
name: plant
# A stand-in for the Elsam data, split in their proportions. If you have the original, make this
# line `dataset: {train: TRAIN.csv, test: TEST.csv}`.
dataset: {file: ../data/plant.csv.gz, ignore: [time], bins: 5, split: {train: 1760, order: time}}
seed: 0
runs:
  - {score: jtc, lambda: [0.2, 0.5, 0.8]}
  - {score: bic, lambda: [0.2, 0.5, 0.8]}
  # Beyond the paper: the best BIC, and the best fit, within each budget.
  - {search: anneal, max_size: [2000, 10000, 50000], iterations: 2000000}
  - {best_fit: true, max_size: [2000, 10000, 50000], iterations: 1000000}
limits: {jt_size: 5000000}
